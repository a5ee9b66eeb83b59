package dev.belljar.cli.common;

import dev.belljar.Belljar;
import dev.belljar.account.Names;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Caller;
import dev.belljar.core.Shell;
import dev.belljar.tool.code.ExecuteReply;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say whose project a command works on. The setting {@code project} names a folder instead. */
public final class ProjectChoice {
    private static final String NAME = "--project-name";

    @Option(
            names = {"-p", NAME},
            paramLabel = "NAME",
            description = "A stored project. Default: default, which is the folder where --project names one.")
    private @Nullable String name;

    @Option(
            names = "--account",
            paramLabel = "NAME",
            description = "Whose project it is. Default: --project-account if that is set, else local.")
    private @Nullable String account;

    @Option(names = "--user", paramLabel = "ID", description = "One of the account's users, as in Belljar-User.")
    private @Nullable String user;

    /** Whether the flags name more than an account. */
    public boolean isNamed() {
        return name != null || user != null;
    }

    public Optional<String> account() {
        return Optional.ofNullable(account).map(Names::account);
    }

    public String name() {
        return Objects.requireNonNullElse(name, Projects.DEFAULT);
    }

    public Caller caller(Settings settings) {
        return new Caller(
                Optional.ofNullable(account)
                        .or(() -> settings.find(Options.PROJECT_ACCOUNT))
                        .map(Names::account)
                        .orElse(Caller.LOCAL.account()),
                Optional.ofNullable(user).map(Names::user));
    }

    /** Refuses flags that name both a folder and a stored project, rather than pass over one of them. */
    public Project open(Belljar belljar, Settings settings, EngineCommand command) {
        var project = belljar.projects().open(caller(settings), name());
        if (command.isTyped(Options.PROJECT) && !project.isFolder()) {
            throw Diagnostics.invalid(
                    "--project names a folder, but -p, --account or --user a stored project. Leave one out.");
        }
        return project;
    }

    /** Says what a run changed, and how to take that back. */
    public void report(ExecuteReply reply, Settings settings) {
        reply.files().forEach(file -> Diagnostics.say(ProjectCommand.describe(file)));
        if (reply.images().stream().anyMatch(image -> image.path() == null)) {
            Diagnostics.say("A figure was shown, and not saved. plt.savefig puts one in the project.");
        }
        if (!reply.files().isEmpty()) {
            Diagnostics.say(
                    "To take that back: belljar files undo " + reply.run().runId() + asFlags(settings));
        }
    }

    /** The flags that bring another command to the same project, each with a space before it. */
    private String asFlags(Settings settings) {
        var flags = new StringBuilder(settings.storeFlags() + settings.flags(Options.PROJECT, Options.PROJECT_ACCOUNT));
        BiConsumer<String, Optional<String>> add =
                (flag, value) -> value.ifPresent(given -> flags.append(" " + flag + " " + Shell.word(given)));
        add.accept(NAME, Optional.ofNullable(name));
        add.accept("--account", Optional.ofNullable(account));
        add.accept("--user", Optional.ofNullable(user));
        return flags.toString();
    }
}
