package dev.belljar.workspace.folder;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.store.Store;
import dev.belljar.workspace.host.HostFolder;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectLimits;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.FileEntry;
import dev.belljar.workspace.versions.History;
import dev.belljar.workspace.versions.OpenFile;
import dev.belljar.workspace.versions.ProjectHome;
import dev.belljar.workspace.versions.ProjectKey;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;

/** A real folder as a project. The folder has the last word on what is current, since the user edits it too. */
public final class FolderHome implements ProjectHome {
    private final Store store;
    private final FolderSettings settings;
    private final ProjectLimits limits;
    private final Path root;
    private final ProjectKey key;
    private final FolderRules rules;

    public FolderHome(Store store, FolderSettings settings, ProjectLimits limits) {
        this.store = store;
        this.settings = settings;
        this.limits = limits;
        this.root = settings.root();
        this.rules = new FolderRules(root, settings.ownPathsIn(root), settings.protectedNames());
        this.key = ProjectKey.ofFolder(root.toUri().toString());
    }

    public Path root() {
        return root;
    }

    String account() {
        return settings.account();
    }

    /** Never an account's own users: they would see each other's files. */
    public boolean belongsTo(Caller caller) {
        return caller.user().isEmpty() && settings.account().equals(caller.account());
    }

    @Override
    public ProjectKey key() {
        return key;
    }

    @Override
    public void requireReadable(ProjectPath path) {
        if (rules.hides(path)) {
            throw Obstacle.OWN.refusal(path);
        }
    }

    @Override
    public Optional<Obstacle> writeObstacle(ProjectPath path) {
        return rules.hides(path) ? Optional.of(Obstacle.OWN) : Obstacle.ofLength(path, store);
    }

    @Override
    public boolean isProtected(ProjectPath path) {
        return rules.isProtected(path);
    }

    @Override
    public OpenFile openUnstored(ProjectPath path, Obstacle why) {
        try (var folder = open()) {
            var content = folder.open(path);
            return new OpenFile(
                    new FileEntry(path.toString(), 0, content.size(), null, false, null), content, () -> {});
        } catch (NoSuchFileException e) {
            throw History.noFile(path);
        } catch (IOException e) {
            var obstacle = Obstacle.of(e);
            throw obstacle.isOfShape() ? History.noFile(path) : obstacle.refusal(path);
        }
    }

    @Override
    public Visit visit() {
        var lock = store.lockEverywhere(
                "folder " + key.id(), "Another call has been using the folder for long. Try again shortly.");
        try {
            return FolderVisit.begin(store, this, open(), rules, limits, lock);
        } catch (RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    private HostFolder open() {
        try {
            return new HostFolder(root, settings.ownFiles());
        } catch (IOException e) {
            throw new BelljarException(
                    ErrorCode.UNAVAILABLE, "The project's folder cannot be opened: " + Text.reason(e) + ".", e);
        }
    }
}
