package dev.belljar.run;

import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.Language;
import java.util.List;

/** Warnings for a run that failed for want of a module or a command. */
final class Hints {
    private Hints() {}

    static List<String> of(Language language, String stderr, int exitCode, Backend backend) {
        // A shell script's exit code is only that of its last command.
        return Lack.in(stderr, exitCode != 0 || language == Language.BASH).stream()
                .map(lack -> "The image " + backend.image() + " lacks "
                        + (lack.name().isEmpty() ? "a package" : lack.name())
                        + ", and the sandbox has no network. The user can add it with `belljar image build NAME --"
                        + manager(lack.kind()) + " " + (lack.name().isEmpty() ? "PACKAGE" : lack.name()) + "`.")
                .toList();
    }

    private static String manager(Lack.Kind kind) {
        return switch (kind) {
            case PYTHON_MODULE, PIP_INSTALL -> "pip";
            case NODE_PACKAGE, NPM_INSTALL -> "npm";
            case COMMAND, APT_INSTALL -> "apt";
        };
    }
}
