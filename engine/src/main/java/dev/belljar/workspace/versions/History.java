package dev.belljar.workspace.versions;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Mode;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.ProjectPath;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Gatherers;
import org.jdbi.v3.core.Handle;

/** Queries about one project's versions, within a transaction. */
public record History(Handle handle, ProjectKey key) {
    public static final int PAGE = 1000;

    /** How many values go into one statement. */
    static final int BATCH = 500;

    private static final String NO_PACKAGES =
            " AND (path < '" + ProjectPath.PACKAGES + "/' OR path >= '" + ProjectPath.PACKAGES + "0')";
    private static final String FILES = "SELECT " + VersionRow.COLUMNS + " FROM files WHERE project = :project";

    /** See migration 13. */
    record Revision(boolean exists, long first, long latest) {}

    public static BelljarException noFile(ProjectPath path) {
        return new BelljarException(
                ErrorCode.NOT_FOUND, "The project has no file " + path.quoted() + ". file_list shows what it has.");
    }

    /** The newest version, which may mark a deletion. */
    public Optional<VersionRow> current(ProjectPath path) {
        return Optional.ofNullable(current(List.of(path)).get(path));
    }

    public Map<ProjectPath, VersionRow> current(Collection<ProjectPath> paths) {
        var found = new HashMap<ProjectPath, VersionRow>();
        paths.stream()
                .map(ProjectPath::toString)
                .gather(Gatherers.windowFixed(BATCH))
                .forEach(some -> handle.createQuery(FILES + " AND path IN (<paths>)")
                        .bind("project", key.id())
                        .bindList("paths", some)
                        .map(VersionRow::read)
                        .forEach(version -> found.put(version.path(), version)));
        return found;
    }

    public Optional<VersionRow> version(ProjectPath path, int number) {
        return handle.select(
                        "SELECT " + VersionRow.COLUMNS
                                + " FROM versions WHERE project = ? AND path = ? AND version = ?",
                        key.id(),
                        path.toString(),
                        number)
                .map(VersionRow::read)
                .findOne();
    }

    /** That version, or else the newest. */
    public VersionRow require(ProjectPath path, Optional<Integer> number) {
        var newest = current(path).orElseThrow(() -> noFile(path));
        if (number.isEmpty()) {
            return newest;
        }
        int wanted = number.get();
        return version(path, wanted)
                .orElseThrow(() -> new BelljarException(
                        ErrorCode.NOT_FOUND,
                        wanted >= 1 && wanted < newest.number()
                                ? "Version " + wanted + " of " + path.quoted() + " has been pruned."
                                : path.quoted() + " has no version " + wanted + ". Its newest is " + newest.number()
                                        + "."));
    }

    /** The newest versions of a path and of all beneath it, in order. */
    public List<VersionRow> files(ProjectPath under, ProjectPath after, boolean includeDeleted, int limit) {
        var found = new ArrayList<VersionRow>();
        if (under.compareTo(after) > 0) {
            current(under)
                    .filter(own -> own.folder().isEmpty()
                            && (includeDeleted || own.node().isPresent()))
                    .ifPresent(found::add);
        }
        found.addAll(beneath(
                under,
                after,
                (includeDeleted ? VersionRow.NO_FOLDER + " AND NOT sandbox_only" : "kind IN ('file', 'link')")
                        + packagesOnlyIfIn(under),
                limit - found.size()));
        return found;
    }

    /** To add to a condition for {@link #beneath}. */
    static String packagesOnlyIfIn(ProjectPath folder) {
        return folder.equals(ProjectPath.ROOT) ? NO_PACKAGES : "";
    }

    /** The folder that is there for the sake of what is in it, if anything is. Only old folders have no versions. */
    public Optional<Node> impliedFolder(ProjectPath path) {
        return beneath(path, ProjectPath.ROOT, VersionRow.EXISTS, 1).stream()
                .map(first -> Node.folder(Mode.FOLDER, first.createdAt().toEpochMilli() * 1_000_000))
                .findFirst();
    }

    public boolean knows(ProjectPath path) {
        return current(path).isPresent() || impliedFolder(path).isPresent();
    }

    /** The newest versions that are in a real folder's layer, at and beneath a path. */
    public List<VersionRow> layer(ProjectPath under) {
        var found = new ArrayList<>(beneath(under, ProjectPath.ROOT, "sandbox_only", Integer.MAX_VALUE));
        current(under).filter(VersionRow::sandboxOnly).ifPresent(found::add);
        return found;
    }

    public boolean hasLayer() {
        return !beneath(ProjectPath.ROOT, ProjectPath.ROOT, "sandbox_only", 1).isEmpty();
    }

    public boolean hadEntries() {
        return handle.select("SELECT had_entries FROM projects WHERE id = ?", key.id())
                .mapTo(Boolean.class)
                .one();
    }

    public void noteEntries(boolean any) {
        handle.execute("UPDATE projects SET had_entries = ? WHERE id = ?", any, key.id());
    }

    Revision revision() {
        return handle.select("SELECT first_revision, revision FROM projects WHERE id = ?", key.id())
                .map((row, _) -> new Revision(true, row.getLong(1), row.getLong(2)))
                .findOne()
                .orElse(new Revision(false, 0, 0));
    }

    /** Gives the project its row too. It follows the clock, so that a database which was set back repeats none. */
    long nextRevision() {
        key.insert(handle);
        long now = RunPosition.micros(Instant.now());
        return handle.select("""
                    UPDATE projects SET revision = CASE WHEN revision < ? THEN ? ELSE revision + 1 END,
                    first_revision = CASE WHEN first_revision = 0 THEN ? ELSE first_revision END
                    WHERE id = ? RETURNING revision""", now, now, now, key.id()).mapTo(Long.class).one();
    }

    Set<ProjectPath> changedAfter(long revision) {
        return handle.select(
                        "SELECT path FROM files WHERE project = ? AND revision > 0 AND revision > ?",
                        key.id(),
                        revision)
                .mapTo(String.class)
                .map(ProjectPath::of)
                .set();
    }

    public Page<FileVersion> versions(ProjectPath path, int after) {
        var fetched = handle.select(
                        "SELECT " + VersionRow.COLUMNS + ", run_id FROM versions"
                                + " WHERE project = ? AND path = ? AND version > ? AND (" + VersionRow.NO_FOLDER
                                // A folder in a file's place reads as that file's deletion.
                                + " OR EXISTS (SELECT 1 FROM versions old WHERE old.project = versions.project AND old.path = versions.path AND old.version = versions.version - 1 AND old.kind IN ('file', 'link')))"
                                + " ORDER BY version LIMIT ?",
                        key.id(),
                        path.toString(),
                        after,
                        PAGE + 1)
                .map((row, context) -> FileVersion.of(VersionRow.read(row, context), row.getString(VersionRow.NEXT)))
                .list();
        return Page.of(fetched, PAGE, FileVersion::version);
    }

    public RunLog runs() {
        return new RunLog(handle, key);
    }

    /** A range of the index, so the cost does not grow with the rest of the project. "0" is the sign after "/". */
    public List<VersionRow> beneath(ProjectPath folder, ProjectPath after, String condition, int limit) {
        String start = ProjectPath.compare(folder.prefix(), after.toString()) > 0 ? folder.prefix() : after.toString();
        return handle.createQuery(FILES + " AND path > :start"
                        + (folder.equals(ProjectPath.ROOT) ? "" : " AND path < :end")
                        + " AND " + condition
                        + " ORDER BY path LIMIT :limit")
                .bind("project", key.id())
                .bind("start", start)
                .bind("end", folder + "0")
                .bind("limit", limit)
                .map(VersionRow::read)
                .list();
    }
}
