package dev.belljar.project;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Mode;
import dev.belljar.store.Blobs;
import dev.belljar.store.Held;
import dev.belljar.store.Intake;
import dev.belljar.store.Store;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One call's turn at a real folder. No other Belljar on the same database reads or writes the folder meanwhile. */
record FolderVisit(Store store, FolderHome home, Folder folder, FolderRules rules, ProjectLimits limits, Held lock)
        implements Home.Visit {
    private static final Logger LOG = LoggerFactory.getLogger(FolderVisit.class);
    private static final int READ_ATTEMPTS = 3;
    private static final Obstacle RESTLESS = new Obstacle(
            ErrorCode.BUSY, "another program keeps writing the folder's file, so that cannot be stored first", "");

    /** Writes that are pending when the lock is won belong to an owner that died, and are carried out first. */
    static FolderVisit begin(
            Store store, FolderHome home, Folder folder, FolderRules rules, ProjectLimits limits, Held lock) {
        var visit = new FolderVisit(store, home, folder, rules, limits, lock);
        try {
            var warnings = new Warnings();
            visit.carryOut(visit.read(PendingWrite::all), warnings);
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
    public void look(Consumer<Tree> viewer) {
        viewer.accept(new FolderTree(folder, rules, limits, ProjectPath.ROOT));
    }

    @Override
    public Home.Opened open(Tree.File file, Blobs.Reading reading) throws IOException {
        var path = file.path();
        var before = folder.requireFile(path);
        if (before.size() > limits.fileSize().bytes()) {
            throw new Obstacle.Met(Obstacle.tooLarge(limits));
        }
        var content = folder.open(path);
        BooleanSupplier isUnchanged = () -> {
            try {
                return Folder.isUnchanged(Optional.of(before), folder.stat(path));
            } catch (IOException e) {
                return false;
            }
        };
        try {
            boolean isSqlite = Databases.mayBeOne(before.size()) && Databases.isSqlite(content);
            if (isSqlite) {
                folder.descriptors().refreshIfStale();
            }
            return new Home.Opened(Tree.File.of(path, before), content, isUnchanged, isSqlite);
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
    public Optional<FileChannel> snapshot(ProjectPath path, Intake intake) throws IOException {
        return databases().isOpenOne(path) ? databases().snapshot(path, intake) : Optional.empty();
    }

    @Override
    public Optional<String> sha256(Tree.File file) {
        try {
            return file.size() > limits.fileSize().bytes() ? Optional.empty() : Optional.of(folder.sha256(file.path()));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    @Override
    public Optional<String> stamp(ProjectPath path) {
        try {
            return folder.settledStamp(path);
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    @Override
    public boolean hasFolder(ProjectPath path) {
        return folderAt(path).isPresent();
    }

    @Override
    public Map<ProjectPath, Found> inspect(Collection<ProjectPath> paths, Set<ProjectPath> removing, Intake intake) {
        var stored = read(history -> history.current(paths));
        var found = new HashMap<ProjectPath, Found>();
        var all = Set.copyOf(paths);
        for (var path : paths) {
            try {
                found.put(
                        path,
                        inspect(path, Optional.ofNullable(stored.get(path)).flatMap(Version::content), all, intake));
            } catch (IOException e) {
                var obstacle = Obstacle.of(e);
                boolean ofShape = obstacle.isOfShape() && !removing.isEmpty();
                found.put(path, new Found.Blocked(obstacle, ofShape ? inTheWay(path, removing) : List.of()));
            }
        }
        return found;
    }

    @Override
    public void carryOut(List<PendingWrite> writes, Warnings warnings) {
        if (writes.isEmpty()) {
            return;
        }
        try (var reading = store.blobs().reading()) {
            var writer = new FolderWriter(this, reading, warnings);
            if (writer.carryOut(writes)) {
                forgetPending(writer.missed());
            }
        } catch (BelljarException e) {
            warnings.add("The versions are stored, but the folder's update was cut short; the next call finishes it.");
            LOG.warn("A folder's update was cut short", e);
        }
    }

    @Override
    public Map<ProjectPath, Mode> folderModes(Collection<ProjectPath> paths) {
        var modes = new HashMap<ProjectPath, Mode>();
        for (var path : new TreeSet<>(paths)) {
            folderAt(path).ifPresent(found -> modes.put(path, Folder.mode(found)));
        }
        modes.remove(ProjectPath.ROOT);
        return modes;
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

    Databases databases() {
        return new Databases(folder, limits);
    }

    /** Stores a file that came out of the path's place as a version of the path, and returns its number. */
    int keep(ProjectPath path, ProjectPath displaced) throws IOException {
        try (var intake = store.blobs().intake()) {
            var content = take(displaced, folder.requireFile(displaced), Optional.empty(), intake);
            intake.sync();
            return store.transaction(handle -> {
                var commit = new Commit(new History(handle, home.key()), home, List.of(path), Map.of(), Map.of());
                int version = commit.setAside(path, content, Optional.empty());
                commit.write(home.account(), limits, intake);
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

    private Optional<PosixFileAttributes> folderAt(ProjectPath path) {
        try {
            return rules.hides(path) ? Optional.empty() : folder.stat(path).filter(PosixFileAttributes::isDirectory);
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    private void forgetPending(List<Version> missed) {
        try {
            var _ = store.transaction(handle -> PendingWrite.finish(new History(handle, home.key()), missed));
        } catch (BelljarException e) {
            LOG.debug("The next visit will find that these writes are done", e);
        }
    }

    private Found inspect(ProjectPath path, Optional<Content> stored, Set<ProjectPath> all, Intake intake)
            throws IOException {
        if (rules.hides(path)) {
            return new Found.Blocked(Obstacle.OWN);
        }
        if (databases().isSideOfOpenOne(path)) {
            return new Found.Held(Databases.IN_USE, Optional.empty());
        }
        boolean isDatabase = databases().isOne(path);
        var held = isDatabase ? databases().obstacle(path, all) : Optional.<Obstacle>empty();
        if (held.isPresent()) {
            return new Found.Held(held.get(), takeSnapshot(path, intake));
        }
        for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
            var before = folder.statFile(path);
            if (before.isEmpty()) {
                return new Found.Nothing();
            }
            var content = take(path, before.get(), stored, intake);
            if (Folder.isUnchanged(before, folder.stat(path))) {
                return new Found.File(content, Folder.modifiedNanos(before.get()), isDatabase);
            }
        }
        return new Found.Blocked(RESTLESS);
    }

    private Optional<Content> takeSnapshot(ProjectPath path, Intake intake) {
        try {
            var mode = Folder.mode(folder.requireFile(path));
            var snapshot = databases().snapshot(path, intake);
            if (snapshot.isEmpty()) {
                return Optional.empty();
            }
            try (var content = Channels.newInputStream(snapshot.get())) {
                return intake.add(content, limits.fileSize())
                        .map(blob -> new Content(blob.sha256(), blob.size(), mode));
            }
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** The file above the path, or all the files in a folder at it, if those are all being removed. */
    private List<ProjectPath> inTheWay(ProjectPath path, Set<ProjectPath> removing) {
        var above = ProjectPath.withFolders(List.of(path)).stream()
                .filter(removing::contains)
                .toList();
        var beneath = new ArrayList<ProjectPath>();
        try {
            return above.isEmpty() && folder.everyLeaf(path, leaf -> removing.contains(leaf) && beneath.add(leaf))
                    ? beneath
                    : above.stream().filter(file -> !file.equals(path)).toList();
        } catch (IOException e) {
            return List.of();
        }
    }

    /** By content: an edit can leave a file's size and time as they were. */
    private Content take(ProjectPath path, PosixFileAttributes file, Optional<Content> stored, Intake intake)
            throws IOException {
        var mode = Folder.mode(file);
        if (stored.isPresent()
                && stored.get().size() == file.size()
                && stored.get().sha256().equals(folder.sha256(path))) {
            return new Content(stored.get().sha256(), file.size(), mode);
        }
        var tooLarge = new Obstacle.Met(new Obstacle(
                ErrorCode.TOO_LARGE,
                "the folder's file is larger than " + limits.fileSize()
                        + ", the limit of max-file-size, and what cannot" + " be stored first is never replaced",
                ""));
        if (file.size() > limits.fileSize().bytes()) {
            throw tooLarge;
        }
        try (var content = Channels.newInputStream(folder.open(path))) {
            var blob = intake.add(content, limits.fileSize()).orElseThrow(() -> tooLarge);
            return new Content(blob.sha256(), blob.size(), mode);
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
