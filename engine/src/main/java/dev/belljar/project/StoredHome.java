package dev.belljar.project;

import dev.belljar.core.Mode;
import dev.belljar.store.Blobs;
import dev.belljar.store.Intake;
import dev.belljar.store.Store;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** A project that only Belljar writes. Its transactions keep it in order, so a visit has nothing to hold or to do. */
record StoredHome(Store store, ProjectKey key) implements Home, Home.Visit {
    @Override
    public void requireReadable(ProjectPath path) {}

    @Override
    public Optional<Obstacle> writeObstacle(ProjectPath path) {
        return Obstacle.ofLength(path, store);
    }

    @Override
    public OpenFile openUnstored(ProjectPath path, Obstacle why) {
        throw why.refusal(path);
    }

    @Override
    public Visit visit() {
        return this;
    }

    @Override
    public Page<FileEntry> list(ProjectPath under, ProjectPath after, boolean includeDeleted) {
        var fetched =
                store.read(handle -> new History(handle, key).files(under, after, includeDeleted, History.PAGE + 1));
        return Page.of(fetched.stream().map(Version::entry).toList(), History.PAGE, FileEntry::path);
    }

    @Override
    public void look(Consumer<Tree> viewer) {
        var _ = store.read(handle -> {
            viewer.accept((start, _, visitor) -> walk(new History(handle, key), start, visitor));
            return key;
        });
    }

    @Override
    public Opened open(Tree.File file, Blobs.Reading reading) {
        return new Opened(file, reading.open(file.sha256().orElseThrow()), () -> true, false);
    }

    @Override
    public Optional<SeekableByteChannel> openIfInUse(ProjectPath path) {
        return Optional.empty();
    }

    @Override
    public Optional<FileChannel> snapshot(ProjectPath path, Intake intake) {
        return Optional.empty();
    }

    @Override
    public Map<ProjectPath, Found> inspect(Collection<ProjectPath> paths, Set<ProjectPath> removing, Intake intake) {
        return Map.of();
    }

    @Override
    public Optional<String> sha256(Tree.File file) {
        return file.sha256();
    }

    @Override
    public Optional<String> stamp(ProjectPath path) {
        return Optional.empty();
    }

    @Override
    public boolean hasFolder(ProjectPath path) {
        return store.read(handle -> new History(handle, key).hasFilesBeneath(path));
    }

    @Override
    public void carryOut(List<PendingWrite> writes, Warnings warnings) {}

    @Override
    public Map<ProjectPath, Mode> folderModes(Collection<ProjectPath> paths) {
        return paths.isEmpty() ? Map.of() : store.read(handle -> new History(handle, key).folderModes(paths));
    }

    @Override
    public void close() {}

    private static void walk(History history, ProjectPath start, Tree.Visitor visitor) {
        for (var after = ProjectPath.ROOT; ; ) {
            var page = history.files(start, after, false, History.PAGE);
            for (var version : page) {
                if (!visitor.file(new Tree.File(
                        version.path(),
                        version.size(),
                        version.requireContent().mode(),
                        version.createdAt(),
                        version.sha256()))) {
                    return;
                }
            }
            if (page.size() < History.PAGE) {
                return;
            }
            after = page.getLast().path();
        }
    }
}
