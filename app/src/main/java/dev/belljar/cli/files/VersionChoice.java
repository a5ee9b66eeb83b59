package dev.belljar.cli.files;

import dev.belljar.cli.common.Diagnostics;
import dev.belljar.workspace.path.ProjectPath;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A file and one of its versions. {@code --version N} works too: else it would print Belljar's own, and exit with 0. */
final class VersionChoice {
    @Parameters(index = "0", paramLabel = "PATH", description = "The file.")
    private String path = "";

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "VERSION",
            description = "From `belljar files versions PATH`.")
    private @Nullable Integer positional;

    @Option(names = "--version", paramLabel = "N", description = "The same as VERSION.")
    private @Nullable Integer named;

    /** Picocli leaves out both standard options where a command has one of their names. */
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help message and exit.")
    boolean help;

    ProjectPath path() {
        return ProjectPath.parse(path);
    }

    Optional<Integer> version() {
        if (positional != null && named != null) {
            throw Diagnostics.invalid("Give either VERSION or --version.");
        }
        return Optional.ofNullable(positional != null ? positional : named);
    }
}
