package dev.belljar.project;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Mode;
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
record History(Handle handle, ProjectKey key) {
    static final int PAGE = 1000;

    /** How many values go into one statement. */
    static final int BATCH = 500;

    private static final String FILES = "SELECT " + Version.COLUMNS + " FROM files WHERE project = :project";

    static BelljarException noFile(ProjectPath path) {
        return new BelljarException(
                ErrorCode.NOT_FOUND, "The project has no file " + path.quoted() + ". file_list shows what it has.");
    }

    /** The newest version, which may mark a deletion. */
    Optional<Version> current(ProjectPath path) {
        return Optional.ofNullable(current(List.of(path)).get(path));
    }

    Map<ProjectPath, Version> current(Collection<ProjectPath> paths) {
        var found = new HashMap<ProjectPath, Version>();
        paths.stream()
                .map(ProjectPath::toString)
                .gather(Gatherers.windowFixed(BATCH))
                .forEach(some -> handle.createQuery(FILES + " AND path IN (<paths>)")
                        .bind("project", key.id())
                        .bindList("paths", some)
                        .map(Version::read)
                        .forEach(version -> found.put(version.path(), version)));
        return found;
    }

    Optional<Version> version(ProjectPath path, int number) {
        return handle.select(
                        "SELECT " + Version.COLUMNS + " FROM versions WHERE project = ? AND path = ? AND version = ?",
                        key.id(),
                        path.toString(),
                        number)
                .map(Version::read)
                .findOne();
    }

    /** That version, or else the newest. */
    Version require(ProjectPath path, Optional<Integer> number) {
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
    List<Version> files(ProjectPath under, ProjectPath after, boolean includeDeleted, int limit) {
        var found = new ArrayList<Version>();
        if (under.compareTo(after) > 0) {
            current(under)
                    .filter(own -> own.folder().isEmpty()
                            && (includeDeleted || own.content().isPresent()))
                    .ifPresent(found::add);
        }
        found.addAll(beneath(under, after, includeDeleted, limit - found.size()));
        return found;
    }

    boolean hasFilesBeneath(ProjectPath folder) {
        return hasFilesBeneath(folder, Set.of());
    }

    boolean hasFilesBeneath(ProjectPath folder, Set<ProjectPath> except) {
        return beneath(folder, ProjectPath.ROOT, false, except.size() + 1).stream()
                .anyMatch(version -> !except.contains(version.path()));
    }

    Page<FileVersion> versions(ProjectPath path, int after) {
        var fetched = handle.select(
                        "SELECT version, size, sha256, created_at, run_id FROM versions"
                                + " WHERE project = ? AND path = ? AND version > ? AND " + Version.NO_FOLDER
                                + " ORDER BY version LIMIT ?",
                        key.id(),
                        path.toString(),
                        after,
                        PAGE + 1)
                .map((row, _) -> new FileVersion(
                        row.getInt(1),
                        row.getLong(2),
                        row.getString(3),
                        Instant.ofEpochMilli(row.getLong(4)).toString(),
                        row.getString(5),
                        row.getString(3) == null))
                .list();
        return Page.of(fetched, PAGE, FileVersion::version);
    }

    /** Of those of the folders that have versions. */
    Map<ProjectPath, Mode> folderModes(Collection<ProjectPath> folders) {
        var modes = new HashMap<ProjectPath, Mode>();
        current(folders).forEach((path, version) -> version.folder().ifPresent(mode -> modes.put(path, mode)));
        return modes;
    }

    RunLog runs() {
        return new RunLog(handle, key);
    }

    /** A range of the index, so the cost does not grow with the rest of the project. "0" is the sign after "/". */
    private List<Version> beneath(ProjectPath folder, ProjectPath after, boolean includeDeleted, int limit) {
        String start = ProjectPath.compare(folder.prefix(), after.toString()) > 0 ? folder.prefix() : after.toString();
        return handle.createQuery(FILES + " AND path > :start"
                        + (folder.equals(ProjectPath.ROOT) ? "" : " AND path < :end")
                        + (includeDeleted ? " AND " + Version.NO_FOLDER : " AND sha256 IS NOT NULL")
                        + " ORDER BY path LIMIT :limit")
                .bind("project", key.id())
                .bind("start", start)
                .bind("end", folder + "0")
                .bind("limit", limit)
                .map(Version::read)
                .list();
    }
}
