package dev.belljar.cli.files;

import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.ProjectCommand;
import dev.belljar.cli.common.Script;
import dev.belljar.core.Mode;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.path.ProjectPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "put", description = "Stores a file of this machine, or stdin, as a new version.")
final class PutCommand extends ProjectCommand {
    private static final String STDIN = "-";

    @Parameters(index = "0", paramLabel = "FILE", description = "The file to read, or - for stdin.")
    private String source = "";

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "PATH",
            description = "Its path in the project, or a folder with / at its end. Default: the file's own name.")
    private String target = "./";

    @Override
    public void run(Project project) throws IOException {
        if (Files.isDirectory(Path.of(source))) {
            throw Diagnostics.invalid(
                    source + " is a folder. Put one file at a time, or use the folder itself with --project.");
        }
        var path = ProjectPath.parse(target.endsWith("/") || target.equals(".") ? target + "/" + ownName() : target);
        try (var in = source.equals(STDIN) ? System.in : Script.open(Path.of(source))) {
            report(project.write(path, in, mode()));
        }
    }

    private Mode mode() throws IOException {
        return !source.equals(STDIN) && Files.isRegularFile(Path.of(source))
                ? Mode.of(Files.getPosixFilePermissions(Path.of(source)))
                : Mode.FILE;
    }

    private String ownName() {
        if (source.equals(STDIN)) {
            throw Diagnostics.invalid("Stdin has no name. Give its path in the project: belljar files put - notes.txt");
        }
        return String.valueOf(Path.of(source).getFileName());
    }
}
