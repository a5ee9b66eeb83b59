package dev.belljar.workspace.versions;

import dev.belljar.store.BlobIntake;
import dev.belljar.store.Blobs;
import dev.belljar.store.Store;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.path.Warnings;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** A project that only Belljar writes. Its transactions keep it in order, so a visit has nothing to hold or to do. */
public record StoredHome(Store store, ProjectKey key) implements ProjectHome, ProjectHome.Visit {
    private record StoredTree(History history) implements FileTree {
        @Override
        public void walk(ProjectPath start, ProjectPath asked, Visitor visitor) {
            if (!start.equals(ProjectPath.ROOT)) {
                var node = history.current(start).flatMap(VersionRow::node).or(() -> history.impliedFolder(start));
                if (node.isEmpty()
                        || !visitor.entry(start, node.get())
                        || !node.get().isFolder()
                        || !visitor.enters(start)) {
                    return;
                }
            }
            for (var after = ProjectPath.ROOT; ; ) {
                var page = history.beneath(
                        start, after, VersionRow.EXISTS + History.packagesOnlyIfIn(start), History.PAGE);
                if (!page.stream().allMatch(row -> show(row, visitor)) || page.size() < History.PAGE) {
                    return;
                }
                after = page.getLast().path();
            }
        }

        private static boolean show(VersionRow row, Visitor visitor) {
            var node = row.node().orElseThrow();
            if (node.isFolder() && row.path().equals(ProjectPath.PACKAGES)) {
                visitor.bulky(row.path());
                return true;
            }
            return visitor.entry(row.path(), node);
        }

        @Override
        public Optional<Set<ProjectPath>> changedSince(SyncPoint syncPoint, Set<ProjectPath> passedOver) {
            return syncPoint.advance(history);
        }
    }

    @Override
    public void requireReadable(ProjectPath path) {}

    @Override
    public Optional<Obstacle> writeObstacle(ProjectPath path) {
        return Obstacle.ofLength(path, store);
    }

    @Override
    public boolean isProtected(ProjectPath path) {
        return false;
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
        return Page.of(fetched.stream().map(VersionRow::entry).toList(), History.PAGE, FileEntry::path);
    }

    @Override
    public void look(Consumer<FileTree> viewer) {
        var _ = store.read(handle -> {
            viewer.accept(new StoredTree(new History(handle, key)));
            return key;
        });
    }

    @Override
    public Opened open(ProjectPath path, Node file, Blobs.Reading reading) {
        return new Opened(file, reading.open(file.content()), () -> true, false);
    }

    @Override
    public Optional<SeekableByteChannel> openIfInUse(ProjectPath path) {
        return Optional.empty();
    }

    @Override
    public Optional<FileChannel> snapshot(ProjectPath path, BlobIntake intake) {
        return Optional.empty();
    }

    @Override
    public Map<ProjectPath, FoundOnHost> inspect(
            Collection<ProjectPath> paths, Set<ProjectPath> removing, BlobIntake intake) {
        return Map.of();
    }

    @Override
    public Optional<String> sha256(ProjectPath path, Node file) {
        return Optional.of(file.content());
    }

    @Override
    public Optional<Long> stamp(ProjectPath path) {
        return Optional.empty();
    }

    @Override
    public boolean knows(ProjectPath path) {
        return store.read(handle -> new History(handle, key).knows(path));
    }

    @Override
    public boolean leadsOut(ProjectPath path, String target) {
        return false;
    }

    @Override
    public void carryOut(List<PendingWrite> writes, Warnings warnings) {}

    @Override
    public void close() {}
}
