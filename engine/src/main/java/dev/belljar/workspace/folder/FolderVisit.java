package dev.belljar.workspace.folder;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.belljar.core.BelljarException;
import dev.belljar.store.BlobIntake;
import dev.belljar.store.Blobs;
import dev.belljar.store.Store;
import dev.belljar.store.disk.HeldLock;
import dev.belljar.workspace.host.HostFolder;
import dev.belljar.workspace.host.StatHash;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectLimits;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.path.Warnings;
import dev.belljar.workspace.versions.FileEntry;
import dev.belljar.workspace.versions.FileTree;
import dev.belljar.workspace.versions.FoundOnHost;
import dev.belljar.workspace.versions.History;
import dev.belljar.workspace.versions.NewRows;
import dev.belljar.workspace.versions.Page;
import dev.belljar.workspace.versions.PendingWrite;
import dev.belljar.workspace.versions.ProjectHome;
import dev.belljar.workspace.versions.VersionRow;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One call's turn at a real folder. No other Belljar on the same database reads or writes the folder meanwhile. */
record FolderVisit(
        Store store, FolderHome home, HostFolder folder, FolderRules rules, ProjectLimits limits, HeldLock lock)
        implements ProjectHome.Visit {
    private static final Logger LOG = LoggerFactory.getLogger(FolderVisit.class);
    private static final int LONGEST_ALTERED = 1 << 20;

    /** Writes that are pending when the lock is won belong to an owner that died, and are carried out first. */
    static FolderVisit begin(
            Store store, FolderHome home, HostFolder folder, FolderRules rules, ProjectLimits limits, HeldLock lock) {
        var visit = new FolderVisit(store, home, folder, rules, limits, lock);
        try {
            var warnings = new Warnings();
            var pending = visit.read(PendingWrite::all);
            if (pending.isEmpty()) {
                visit.followEmptying(true);
            } else {
                visit.carryOut(pending, warnings);
            }
            warnings.sentences().forEach(sentence -> LOG.warn("While finishing an interrupted update: {}", sentence));
            return visit;
        } catch (RuntimeException e) {
            visit.closeFolder();
            throw e;
        }
    }

    @Override
    public Page<FileEntry> list(ProjectPath under, ProjectPath after, boolean includeDeleted) {
        if (rules.hides(under)) {
            throw Obstacle.OWN.refusal(under);
        }
        return new FolderListing(this, under, after).page(includeDeleted);
    }

    @Override
    public void look(Consumer<FileTree> viewer) {
        viewer.accept(new FolderTree(this, ProjectPath.ROOT));
    }

    @Override
    public ProjectHome.Opened open(ProjectPath path, Node file, Blobs.Reading reading) throws IOException {
        if (!file.content().isEmpty()) {
            return new ProjectHome.Opened(file, reading.open(file.content()), () -> true, false);
        }
        var before = folder.requireFile(path);
        if (before.size() > Math.max(file.size(), limits.fileSize().bytes())) {
            throw new Obstacle.Met(Obstacle.tooLarge(limits));
        }
        if (GitView.isConfig(path) || VenvView.isScript(path, before.size(), this)) {
            try (var original = Channels.newInputStream(folder.open(path))) {
                String text = new String(original.readNBytes(LONGEST_ALTERED), ISO_8859_1);
                byte[] kept = (GitView.isConfig(path) ? GitView.config(text) : VenvView.script(text, home.root()))
                        .getBytes(ISO_8859_1);
                return new ProjectHome.Opened(
                        file.withContent("", kept.length),
                        Channels.newChannel(new ByteArrayInputStream(kept)),
                        () -> true,
                        false);
            }
        }
        var content = folder.open(path);
        BooleanSupplier isUnchanged = () -> {
            try {
                return HostFolder.isUnchanged(Optional.of(before), folder.stat(path));
            } catch (IOException e) {
                return false;
            }
        };
        try {
            boolean isSqlite = Databases.mayBeOne(before.size()) && Databases.isSqlite(content);
            if (isSqlite) {
                folder.descriptors().refreshIfStale();
            }
            return new ProjectHome.Opened(HostFolder.file(before), content, isUnchanged, isSqlite);
        } catch (IOException e) {
            content.close();
            throw e;
        }
    }

    @Override
    public Optional<SeekableByteChannel> openIfInUse(ProjectPath path) throws IOException {
        return databases().isOpenOne(path) ? Optional.of(folder.open(path)) : Optional.empty();
    }

    @Override
    public Optional<FileChannel> snapshot(ProjectPath path, BlobIntake intake) throws IOException {
        return databases().isOpenOne(path) ? databases().snapshot(path, intake) : Optional.empty();
    }

    @Override
    public Optional<String> sha256(ProjectPath path, Node file) {
        if (!file.content().isEmpty()) {
            return Optional.of(file.sha256());
        }
        try {
            return file.size() > limits.fileSize().bytes() ? Optional.empty() : Optional.of(folder.sha256(path));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    @Override
    public Optional<Long> stamp(ProjectPath path) {
        try {
            return Optional.of(folder.stamp(path)).filter(stamp -> stamp != StatHash.NONE);
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    @Override
    public boolean knows(ProjectPath path) {
        return exists(path) || read(history -> history.knows(path));
    }

    @Override
    public Map<ProjectPath, FoundOnHost> inspect(
            Collection<ProjectPath> paths, Set<ProjectPath> removing, BlobIntake intake) {
        return new FolderInspection(this, intake).of(paths, removing);
    }

    @Override
    public boolean leadsOut(ProjectPath path, String target) {
        return SymlinkPolicy.leadsOut(path, target, folder, rules);
    }

    @Override
    public void carryOut(List<PendingWrite> writes, Warnings warnings) {
        if (!writes.isEmpty()) {
            try (var reading = store.blobs().reading()) {
                var writer = new FolderWriter(this, reading, warnings);
                if (writer.carryOut(writes)) {
                    forgetPending(writer.missed());
                }
            } catch (BelljarException e) {
                warnings.add(
                        "The versions are stored, but the folder's update was cut short; the next call finishes it.");
                LOG.warn("A folder's update was cut short", e);
            }
        }
        followEmptying(false);
    }

    @Override
    public void close() {
        try (lock) {
            closeFolder();
        }
    }

    <T> T read(Function<History, T> queries) {
        return store.read(handle -> queries.apply(new History(handle, home.key())));
    }

    SandboxOnlyLayer layer() {
        return new SandboxOnlyLayer(this, !read(History::hasLayer));
    }

    Databases databases() {
        return new Databases(folder, limits);
    }

    /** In the folder itself. */
    boolean exists(ProjectPath path) {
        try {
            return folder.stat(path).isPresent();
        } catch (IOException e) {
            return false;
        }
    }

    /** Stores what came out of the path's place as a version of the path, and returns its number. */
    int keep(ProjectPath path, ProjectPath displaced) throws IOException {
        try (var intake = store.blobs().intake()) {
            var node = new FolderInspection(this, intake)
                    .take(displaced, folder.node(displaced).orElseThrow(), Optional.empty());
            intake.sync();
            return store.transaction(handle -> {
                var rows = new NewRows(new History(handle, home.key()), List.of(path));
                int version = rows.appendMissed(path, node).number();
                intake.publish(handle, rows.write(home.account(), limits));
                return version;
            });
        }
    }

    /** A crash after this leaves each with its temporary file, or done. So a missing file is one that the user removed. */
    void notePrepared(List<ProjectPath> newFiles) {
        try {
            var _ = store.hastyTransaction(
                    handle -> PendingWrite.notePrepared(new History(handle, home.key()), newFiles));
        } catch (BelljarException e) {
            LOG.debug("A repair would write these files again", e);
        }
    }

    /** A user who empties the folder means to start afresh, and cannot see the layer to remove it. */
    private void followEmptying(boolean byUser) {
        try {
            var noted =
                    read(history -> history.hasLayer() ? Optional.of(history.hadEntries()) : Optional.<Boolean>empty());
            if (noted.isPresent() && noted.get() == folder.isEmpty()) {
                var _ = store.transaction(handle -> {
                    var history = new History(handle, home.key());
                    var rows = new NewRows(history, List.of());
                    if (noted.get() && byUser) {
                        rows.clearLayer(ProjectPath.ROOT);
                    }
                    history.noteEntries(!noted.get());
                    return rows.write(home.account(), limits);
                });
            }
        } catch (IOException | BelljarException e) {
            LOG.debug("The next visit tries again", e);
        }
    }

    private void forgetPending(List<VersionRow> missed) {
        try {
            var _ = store.transaction(handle -> PendingWrite.finish(new History(handle, home.key()), missed));
        } catch (BelljarException e) {
            LOG.debug("The next visit will find that these writes are done", e);
        }
    }

    private void closeFolder() {
        try {
            folder.close();
        } catch (IOException e) {
            LOG.warn("A folder could not be closed", e);
        }
    }
}
