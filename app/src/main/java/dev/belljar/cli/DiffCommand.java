package dev.belljar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.project.ChangedFile;
import dev.belljar.project.FileVersion;
import dev.belljar.project.Project;
import dev.belljar.project.ProjectPath;
import java.io.IOException;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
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
    void run(Project project) throws IOException {
        if (path == null) {
            for (var file : project.changes(Optional.ofNullable(runId))) {
                boolean created = file.change() == ChangedFile.Change.CREATED;
                show(project, ProjectPath.parse(file.path()), created ? 0 : file.version() - 1, file.version());
            }
        } else if (runId == null) {
            var file = ProjectPath.parse(path);
            int newer = to != null ? to : history(project, file).lastKey();
            show(project, file, from != null ? from : newer - 1, newer);
        } else {
            throw invalid("Give either a PATH or --run.");
        }
    }

    private void show(Project project, ProjectPath file, int older, int newer) throws IOException {
        var history = history(project, file);
        byte[] diff = new FileDiff(project, file, side(history, file, older), side(history, file, newer)).bytes();
        // A pipe gets the bytes themselves, or the diff would not apply.
        boolean shown = Terminal.isInteractive();
        stdout().write(shown ? Terminal.text(new String(diff, UTF_8)).getBytes(UTF_8) : diff);
    }

    /** Empty where there was no file. */
    private static Optional<FileVersion> side(Map<Integer, FileVersion> history, ProjectPath file, int number) {
        if (number != 0 && !history.containsKey(number)) {
            throw new BelljarException(
                    ErrorCode.NOT_FOUND,
                    Terminal.name(file.toString()) + " has no version " + number
                            + ", or it was pruned. `belljar files versions` lists those that it has.");
        }
        return Optional.ofNullable(history.get(number)).filter(version -> !version.deleted());
    }

    private static NavigableMap<Integer, FileVersion> history(Project project, ProjectPath file) {
        var history = new TreeMap<Integer, FileVersion>();
        all(cursor -> project.versions(file, cursor)).forEach(version -> history.put(version.version(), version));
        return history;
    }
}
