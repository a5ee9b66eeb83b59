package dev.belljar.project;

import dev.belljar.core.Mode;
import dev.belljar.store.Intake;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jdbi.v3.core.Handle;

/** New versions of some paths, decided inside one write transaction. Each path is put at most once. */
final class Commit {
    private record Row(Version version, Optional<String> runId, boolean missedFolder) {}

    private final History history;
    private final Home home;
    private final Map<ProjectPath, Found> found;
    private final Map<ProjectPath, Mode> realFolders;
    private final Set<ProjectPath> paths;
    private final Map<ProjectPath, Version> newest;
    private final List<Version> madeExact = new ArrayList<>();
    private final Map<ProjectPath, Boolean> hasFilesBeneath = new HashMap<>();
    private final List<Row> rows = new ArrayList<>();
    private final List<PendingWrite> pending = new ArrayList<>();
    private final Instant now = Instant.now();
    private Set<ProjectPath> removing = Set.of();
    private Consumer<Handle> rider = _ -> {};

    /**
     * @param found what a real folder has at each of the paths; else nothing
     * @param realFolders the modes of its folders, at and above the paths
     */
    Commit(
            History history,
            Home home,
            Collection<ProjectPath> paths,
            Map<ProjectPath, Found> found,
            Map<ProjectPath, Mode> realFolders) {
        this.history = history;
        this.home = home;
        this.found = found;
        this.paths = Set.copyOf(paths);
        this.realFolders = realFolders;
        this.newest = history.current(ProjectPath.withFolders(paths));
    }

    History history() {
        return history;
    }

    boolean isInFolder() {
        return home instanceof FolderHome;
    }

    /** What the user would find at the path now. */
    Optional<Content> current(ProjectPath path) {
        var outside = found.get(path);
        return outside == null ? stored(path) : outside.current();
    }

    /** From now on these count as gone, where they are in the way of another path. */
    void willRemove(Set<ProjectPath> paths) {
        removing = paths;
    }

    /** What forbids a write by the name alone. */
    Optional<Obstacle> closed(ProjectPath path) {
        return home.writeObstacle(path);
    }

    /** Why the path cannot be written. */
    Optional<Obstacle> obstacle(ProjectPath path) {
        return closed(path).or(() -> found.containsKey(path) ? blocked(path) : clash(path));
    }

    void requireWritable(ProjectPath path) {
        var obstacle = obstacle(path);
        if (obstacle.isPresent()) {
            throw obstacle.get().refusal(path);
        }
    }

    /** Makes an outside edit or removal a version. Returns why it cannot, if so. */
    Optional<Obstacle> adopt(ProjectPath path) {
        var blocked = blocked(path)
                .filter(obstacle -> !obstacle.isOfShape() && current(path).isEmpty());
        if (blocked.isEmpty()
                && !current(path).map(Content::sha256).equals(stored(path).map(Content::sha256))) {
            adoptFolders(path.parent());
            var _ = append(path, current(path), Optional.empty(), Optional.empty());
        }
        return blocked;
    }

    /** Adds a version, after one for whatever it replaces that is not stored yet. Empty content deletes. */
    ChangedFile put(ProjectPath path, Optional<Content> content, Optional<String> runId) {
        var old = current(path);
        var _ = adopt(path);
        adoptMode(path);
        adoptFolders(path);
        var next = content.map(each -> each.over(old)).map(each -> isInFolder() ? each : each.with(each.mode()));
        var version = append(path, next, Optional.empty(), runId);
        owe(version);
        return version.asChange(old.isPresent());
    }

    /** Adds a version that a real folder does not get, and returns its number. */
    int setAside(ProjectPath path, Content content, Optional<String> runId) {
        var version = append(path, Optional.of(content), Optional.empty(), runId);
        rows.set(rows.size() - 1, new Row(version, runId, true));
        return version.number();
    }

    /** Empty for a stored project. */
    Optional<Found> found(ProjectPath path) {
        return Optional.ofNullable(found.get(path));
    }

    /** The mode of the folder that is at the path now, if one is. */
    Optional<Mode> folderMode(ProjectPath path) {
        if (isInFolder()) {
            return Optional.ofNullable(realFolders.get(path));
        }
        return hasFilesBeneath.computeIfAbsent(path, history::hasFilesBeneath)
                ? storedFolder(path).or(() -> Optional.of(Mode.FOLDER))
                : Optional.empty();
    }

    /** Gives a folder that is there another mode. */
    void changeFolder(ProjectPath path, Mode mode, Optional<String> runId) {
        var old = folderMode(path).orElseThrow();
        if (!old.equals(mode)) {
            noteFolder(path, old);
            owe(append(path, Optional.empty(), Optional.of(mode), runId));
            if (isInFolder()) {
                realFolders.put(path, mode);
            }
        }
    }

    /** Sets the mode that a folder gets if it has to be made. */
    void planFolder(ProjectPath path, Mode mode) {
        // A stored file is still there if the run's removal of it was not committed.
        if (!mode.equals(storedFolder(path).orElse(Mode.FOLDER))
                && (isInFolder() || stored(path).isEmpty())) {
            noteFolder(path, mode);
        }
    }

    /** It comes after the quota's check, and before any content is moved. */
    void afterWriting(Consumer<Handle> more) {
        rider = more;
    }

    List<PendingWrite> pending() {
        return pending;
    }

    /** Writes all that was decided. */
    void write(String account, ProjectLimits limits, Intake intake) {
        if (rows.isEmpty()) {
            rider.accept(history.handle());
            return;
        }
        var handle = history.handle();
        var key = history.key();
        var versions = rows.stream().map(Row::version).toList();

        key.insert(handle);
        Quota.charge(
                handle,
                account,
                versions,
                rows.stream().anyMatch(row -> row.runId().isPresent()),
                limits);
        Batches.run(
                handle,
                "INSERT INTO versions (project, " + Version.COLUMNS + ", run_id, account, missed_folder)"
                        + " VALUES (?, " + Version.PLACES + ", ?, ?, ?)",
                rows,
                (batch, row) -> row.version()
                        .bind(batch, key)
                        .bind(9, row.runId().orElse(null))
                        .bind(10, account)
                        .bind(11, row.missedFolder()));
        Batches.run(
                handle,
                "INSERT INTO files (project, " + Version.COLUMNS + ") VALUES (?, " + Version.PLACES + ")"
                        + " ON CONFLICT (project, path) DO UPDATE SET version = excluded.version,"
                        + " sha256 = excluded.sha256, size = excluded.size, kind = excluded.kind,"
                        + " mode = excluded.mode, mode_is_exact = excluded.mode_is_exact,"
                        + " created_at = excluded.created_at",
                versions,
                (batch, version) -> version.bind(batch, key));
        if (!found.isEmpty()) {
            var _ = PendingWrite.record(history, pending);
        }
        Batches.run(
                handle,
                "UPDATE versions SET mode = ?, mode_is_exact = TRUE WHERE project = ? AND path = ? AND version = ?",
                madeExact,
                (batch, version) -> batch.bind(
                                0, version.requireContent().mode().bits())
                        .bind(1, key.id())
                        .bind(2, version.path().toString())
                        .bind(3, version.number()));
        rider.accept(handle);
        intake.publish(
                handle,
                versions.stream().flatMap(version -> version.sha256().stream()).toList());
    }

    private Version append(ProjectPath path, Optional<Content> content, Optional<Mode> folder, Optional<String> runId) {
        var last = newest.get(path);
        var version = new Version(path, last == null ? 1 : last.number() + 1, content, folder, now);
        newest.put(path, version);
        rows.add(new Row(version, runId, false));
        return version;
    }

    private void owe(Version version) {
        if (isInFolder()) {
            pending.add(PendingWrite.over(found.getOrDefault(version.path(), new Found.Nothing()), version));
        }
    }

    private void noteFolder(ProjectPath path, Mode mode) {
        if (!storedFolder(path).equals(Optional.of(mode))) {
            var _ = append(path, Optional.empty(), Optional.of(mode), Optional.empty());
        }
    }

    /** So that a file which is brought back gets as private a folder as it had. */
    private void adoptFolders(ProjectPath from) {
        for (var path = from; !path.equals(ProjectPath.ROOT); path = path.parent()) {
            var mode = realFolders.get(path);
            if (mode != null
                    && (storedFolder(path).isPresent() || !mode.and(Mode.FOLDER).equals(Mode.FOLDER))) {
                noteFolder(path, mode);
            }
        }
    }

    /** What is about to be replaced must come back with the mode that it has now. */
    private void adoptMode(ProjectPath path) {
        var last = newest.get(path);
        var current = current(path);
        if (last == null || current.isEmpty() || last.content().isEmpty()) {
            return;
        }
        var exact = Optional.of(current.get().with(current.get().mode()));
        if (!last.requireContent().modeIsExact()) {
            madeExact.add(new Version(path, last.number(), exact, Optional.empty(), last.createdAt()));
        } else if (!last.content().equals(exact)) {
            var _ = append(path, exact, Optional.empty(), Optional.empty());
        }
    }

    private Optional<Mode> storedFolder(ProjectPath path) {
        return Optional.ofNullable(newest.get(path)).flatMap(Version::folder);
    }

    private Optional<Content> stored(ProjectPath path) {
        return Optional.ofNullable(newest.get(path)).flatMap(Version::content);
    }

    private Optional<Obstacle> blocked(ProjectPath path) {
        if (found.get(path) instanceof Found.Held held) {
            return Optional.of(held.obstacle());
        }
        return found.get(path) instanceof Found.Blocked(var obstacle, var clearedBy)
                        && (clearedBy.isEmpty() || !removing.containsAll(clearedBy))
                ? Optional.of(obstacle)
                : Optional.empty();
    }

    /** Whether it is a stored database with a write-ahead log that this commit knows nothing of. */
    private boolean hasOtherLog(ProjectPath path) {
        var log = Databases.side(path, Databases.WAL);
        return !paths.contains(log)
                && stored(path)
                        .filter(file -> file.size() > 0 && Databases.mayBeOne(file.size()))
                        .isPresent()
                && history.current(log).filter(version -> version.size() > 0).isPresent();
    }

    /** A project must stay a tree, or it could never be mirrored again. */
    private Optional<Obstacle> clash(ProjectPath path) {
        if (stored(path).isPresent()) {
            return hasOtherLog(path) ? Optional.of(Databases.UNFINISHED) : Optional.empty();
        }
        for (var above = path.parent(); !above.equals(ProjectPath.ROOT); above = above.parent()) {
            if (stored(above).isPresent() && !removing.contains(above)) {
                return Optional.of(Obstacle.beneathFile(above));
            }
        }
        // The first question spares a query for each file of a new folder.
        return hasFilesBeneath.computeIfAbsent(path.parent(), history::hasFilesBeneath)
                        && history.hasFilesBeneath(path, removing)
                ? Optional.of(Obstacle.IS_FOLDER)
                : Optional.empty();
    }
}
