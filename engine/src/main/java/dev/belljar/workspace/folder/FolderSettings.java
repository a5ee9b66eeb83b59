package dev.belljar.workspace.folder;

import dev.belljar.account.Names;
import dev.belljar.config.Options;
import dev.belljar.config.ProtectedNames;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.workspace.host.FileNames;
import dev.belljar.workspace.path.ProjectPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * A real folder that stands as the project {@code default}.
 *
 * @param account the only one that has it
 * @param ownFiles Belljar's data and settings, wherever they lie and whether or not they exist
 * @param protectedNames of the files and folders that are never written
 */
public record FolderSettings(Path path, String account, List<Path> ownFiles, List<String> protectedNames) {
    public static Optional<FolderSettings> in(Settings settings) {
        return settings.find(Options.PROJECT)
                .map(path -> new FolderSettings(
                        path,
                        settings.find(Options.PROJECT_ACCOUNT)
                                .map(Names::account)
                                .orElse(Caller.LOCAL.account()),
                        settings.ownFiles(),
                        ProtectedNames.in(settings)));
    }

    /** The folder's real path. Refuses one that cannot be a project. */
    public Path root() {
        if (!Files.isDirectory(path)) {
            throw unfit("there is no such folder");
        }
        Path root;
        try {
            root = path.toRealPath();
        } catch (IOException e) {
            throw unfit(Text.reason(e));
        }
        if (ownFiles.stream().anyMatch(own -> root.startsWith(realAsFarAsItExists(own.toAbsolutePath())))) {
            throw unfit("it is part of Belljar's own data");
        }
        if (root.toString().toLowerCase(Locale.ROOT).matches("(?s).*/\\.git(/.*)?")) {
            throw unfit("it is part of .git, which is never read or written");
        }
        return root;
    }

    /** By name as well as by identity, for a settings file that does not exist yet must not be written either. */
    List<ProjectPath> ownPathsIn(Path root) {
        var inside = new ArrayList<ProjectPath>();
        for (var own : ownFiles) {
            var real = realAsFarAsItExists(own.toAbsolutePath());
            if (real.startsWith(root)) {
                var relative = ProjectPath.ROOT;
                for (var name : root.relativize(real)) {
                    relative = relative.child(FileNames.toText(name));
                }
                inside.add(relative);
            }
        }
        return inside;
    }

    private static Path realAsFarAsItExists(Path path) {
        try {
            return path.toRealPath();
        } catch (IOException missingOrClosed) {
            var parent = path.getParent();
            return parent == null ? path : realAsFarAsItExists(parent).resolve(path.getFileName());
        }
    }

    private BelljarException unfit(String why) {
        return new BelljarException(
                ErrorCode.INVALID_ARGUMENT, "--project cannot be " + Text.quote(path.toString()) + ": " + why + ".");
    }
}
