package dev.belljar.config;

import java.util.List;
import java.util.stream.Stream;

/** Files and folders that programs on the host execute without being asked. Writing one would be a way out. */
public final class ProtectedNames {
    private static final String EDITORS =
            ".vscode .idea .zed .devcontainer .devcontainer.json .vimrc .exrc .nvim.lua .dir-locals.el";
    private static final String AGENTS =
            ".mcp.json .claude .claude.json .cursor .codex .gemini .windsurf .continue .roo"
                    + " .kiro .amazonq .opencode opencode.json .aider.conf.yml claude_desktop_config.json";
    private static final String SHELLS = ".envrc .direnv .profile .bashrc .bash_profile .bash_login .bash_logout"
            + " .bash_aliases .zshenv .zprofile .zshrc .zlogin .zlogout .kshrc .cshrc .tcshrc .login .config/fish";
    private static final String GIT = ".gitconfig .config/git .githooks .husky .pre-commit-config.yaml";
    private static final String LOGIN = ".ssh .xprofile .config/autostart .config/systemd library/launchagents";

    static final String USUAL = "usual";

    private static final List<String> LIST = Stream.of(EDITORS, AGENTS, SHELLS, GIT, LOGIN)
            .flatMap(names -> Stream.of(names.split(" ", -1)))
            .toList();

    private ProtectedNames() {}

    public static List<String> in(Settings settings) {
        return settings.get(Options.PROTECTED_NAMES).stream()
                .flatMap(name -> name.equals(USUAL) ? LIST.stream() : Stream.of(name))
                .toList();
    }
}
