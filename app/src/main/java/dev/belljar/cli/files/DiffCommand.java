package dev.belljar.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.ProjectCommand;
import dev.belljar.cli.common.Terminal;
import dev.belljar.diff.FileDiff;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.ChangedFile;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "diff",
        description = {
            "Shows what changed in a file, or in a whole run, as a unified diff for `patch -p1`.",
            "With no PATH, it shows the latest run that changed files."
        })
final class DiffCommand extends ProjectCommand {
    @Parameters(index = "0", arity = "0..1", paramLabel = "PATH", description = "The file.")
    private @Nullable String path;

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "FROM",
            description = "The old version; 0 is no file. Default: the one before the current.")
    private @Nullable Integer from;

    @Parameters(index = "2", arity = "0..1", paramLabel = "TO", description = "The new version. Default: the current.")
    private @Nullable Integer to;

    @Option(names = "--run", paramLabel = "RUN_ID", description = "Every file that this run changed.")
    private @Nullable String runId;

    @Override
    public void run(Project project) throws IOException {
        if (path == null) {
            for (var file : project.changes(Optional.ofNullable(runId))) {
                boolean created = file.change() == ChangedFile.Change.CREATED;
                var older = Optional.of(created ? 0 : file.version() - 1);
                show(FileDiff.of(project, ProjectPath.parse(file.path()), older, Optional.of(file.version())));
            }
        } else if (runId == null) {
            show(FileDiff.of(project, ProjectPath.parse(path), Optional.ofNullable(from), Optional.ofNullable(to)));
        } else {
            throw Diagnostics.invalid("Give either a PATH or --run.");
        }
    }

    private void show(FileDiff file) throws IOException {
        byte[] diff = new GitPatch(file).bytes();
        // A pipe gets the bytes themselves, or the diff would not apply.
        boolean shown = Terminal.isInteractive();
        stdout().write(shown ? Terminal.text(new String(diff, UTF_8)).getBytes(UTF_8) : diff);
    }
}
