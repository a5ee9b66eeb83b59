package dev.belljar.cli.files;

import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.ProjectCommand;
import dev.belljar.cli.common.Terminal;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.path.ProjectPath;
import java.io.IOException;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "files",
        description = "Lists, reads, writes and takes back a project's files.",
        subcommands = {
            FilesCommand.Ls.class,
            FilesCommand.Cat.class,
            PutCommand.class,
            FilesCommand.Rm.class,
            FilesCommand.Versions.class,
            DiffCommand.class,
            FilesCommand.Restore.class,
            FilesCommand.Runs.class,
            FilesCommand.Undo.class,
            FilesCommand.Redo.class,
            PruneCommand.class
        })
public final class FilesCommand {
    @Command(name = "ls", description = "Lists files, those in subfolders too: version, bytes and path.")
    static final class Ls extends ProjectCommand {
        @Parameters(arity = "0..1", paramLabel = "PATH", description = "A folder or a file. Default: all.")
        private String path = ".";

        @Option(names = "--deleted", description = "List deleted files too.")
        private boolean deleted;

        @Override
        public void run(Project project) throws IOException {
            var under = ProjectPath.parseFolder(path);
            boolean found = under.equals(ProjectPath.ROOT);
            for (var file : all(cursor -> project.list(under, cursor, deleted))) {
                found = true;
                print("%4s %11s  %s"
                        .formatted(
                                file.version() == 0 ? "-" : file.version(),
                                file.deleted() ? "deleted" : file.size(),
                                Terminal.name(file.path())
                                        + (file.linkTarget() == null
                                                ? ""
                                                : " -> " + Terminal.name(file.linkTarget()))));
            }
            if (!found) {
                throw new BelljarException(
                        ErrorCode.NOT_FOUND, "The project has no file at or in " + Text.quote(path) + ".");
            }
        }
    }

    @Command(name = "cat", description = "Writes a file's bytes to stdout: by default, those of its current version.")
    static final class Cat extends ProjectCommand {
        @Mixin
        private final VersionChoice file = new VersionChoice();

        @Override
        public void run(Project project) throws IOException {
            try (var open = project.open(file.path(), file.version())) {
                Channels.newInputStream(open.content()).transferTo(stdout());
            }
        }
    }

    @Command(name = "rm", description = "Deletes files. Their versions stay, and can be restored.")
    static final class Rm extends ProjectCommand {
        @Parameters(
                arity = "1..*",
                paramLabel = "PATH",
                description = "The files. It stops at one that it cannot delete.")
        private List<String> paths = new ArrayList<>();

        @Override
        public void run(Project project) throws IOException {
            for (var path : paths.stream().map(ProjectPath::parse).distinct().toList()) {
                report(project.delete(path));
            }
        }
    }

    @Command(name = "versions", description = "Lists a file's versions, oldest first: number, bytes, time and run.")
    static final class Versions extends ProjectCommand {
        @Parameters(paramLabel = "PATH", description = "The file.")
        private String path = "";

        @Override
        public void run(Project project) throws IOException {
            for (var each : all(cursor -> project.versions(ProjectPath.parse(path), cursor))) {
                print("%4d %11s  %s  %s"
                        .formatted(
                                each.version(),
                                each.deleted() ? "deleted" : each.size(),
                                each.createdAt(),
                                Objects.requireNonNullElse(each.runId(), "-")));
            }
        }
    }

    @Command(name = "restore", description = "Makes an earlier version's content the newest version.")
    static final class Restore extends ProjectCommand {
        @Mixin
        private final VersionChoice file = new VersionChoice();

        @Override
        public void run(Project project) throws IOException {
            int version = file.version()
                    .orElseThrow(() -> Diagnostics.invalid(
                            "Name the VERSION to restore. `belljar files versions PATH` lists them."));
            report(project.restore(file.path(), version));
        }
    }

    @Command(name = "runs", description = "Lists runs, newest first, each with the files that it changed.")
    static final class Runs extends ProjectCommand {
        @Override
        public void run(Project project) throws IOException {
            for (var run : all(project::runs)) {
                print("%s  %s  %s, exit code %d%s"
                        .formatted(
                                run.runId(),
                                run.createdAt(),
                                run.language(),
                                run.exitCode(),
                                run.state().map(state -> ", " + state).orElse("")));
                for (String path : run.paths()) {
                    print("    " + Terminal.name(path));
                }
                if (run.changed() > run.paths().size()) {
                    print("    (and " + (run.changed() - run.paths().size()) + " more)");
                }
            }
        }
    }

    @Command(name = "undo", description = "Puts back what a run changed, and deletes what it created.")
    static final class Undo extends ProjectCommand {
        @Parameters(arity = "0..1", paramLabel = "RUN_ID", description = "Default: the latest run that changed files.")
        private @Nullable String runId;

        @Override
        public void run(Project project) throws IOException {
            var undone = project.undo(Optional.ofNullable(runId));
            print("Undid " + undone.runId() + ".");
            report(undone.files(), undone.warnings());
        }
    }

    @Command(name = "redo", description = "Applies the changes of a run that was undone or set aside.")
    static final class Redo extends ProjectCommand {
        @Parameters(paramLabel = "RUN_ID", description = "The run.")
        private String runId = "";

        @Option(names = "--force", description = "Even over files that have changed since.")
        private boolean force;

        @Override
        public void run(Project project) throws IOException {
            var redone = project.redo(runId, force);
            print("Applied " + redone.runId() + ".");
            report(redone.files(), redone.warnings());
        }
    }
}
