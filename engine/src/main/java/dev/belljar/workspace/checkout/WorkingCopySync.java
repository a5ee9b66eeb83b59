package dev.belljar.workspace.checkout;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.Blobs;
import dev.belljar.workspace.folder.Databases;
import dev.belljar.workspace.folder.FolderRules;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.PathSelection;
import dev.belljar.workspace.path.ProjectLimits;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.path.Warnings;
import dev.belljar.workspace.versions.FileTree;
import dev.belljar.workspace.versions.ProjectHome;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Brings a sandbox in line with its project, before one run. */
final class WorkingCopySync {
    private static final int ATTEMPTS = 3;

    /** Looking a path up costs as much as walking past this many. */
    private static final int LOOKUP_COST = 4;

    private static final int FEW = 100;

    private final WorkingCopy copy;
    private final ProjectHome.Visit visit;
    private final Blobs.Reading reading;
    private final DatabaseSnapshots snapshots;
    private final WorkingCopy.Stager stager;
    private final ProjectLimits limits;
    private final Warnings warnings = new Warnings();

    /** The paths that were looked at, and those of them that the sandbox is to have. */
    private Collection<ProjectPath> compared = List.of();

    private Map<ProjectPath, Node> wanted = Map.of();
    private Predicate<ProjectPath> isUnselected = _ -> false;
    private Set<ProjectPath> withSideFiles = Set.of();

    WorkingCopySync(
            WorkingCopy copy,
            ProjectHome.Visit visit,
            Blobs.Reading reading,
            DatabaseSnapshots snapshots,
            WorkingCopy.Stager stager,
            ProjectLimits limits) {
        this.copy = copy;
        this.visit = visit;
        this.reading = reading;
        this.snapshots = snapshots;
        this.stager = stager;
        this.limits = limits;
    }

    /** Returns the warnings. */
    List<String> follow(PathSelection selection) throws IOException {
        unstage(copy.takeStale());
        visit.look(tree -> choose(tree, selection));
        var unwanted = new ArrayList<ProjectPath>();
        for (var path : compared) {
            var next = wanted.get(path);
            if (next == null) {
                copy.made().remove(path);
            }
            copy.node(path)
                    .filter(have -> next == null || have.kind() != next.kind())
                    .ifPresent(_ -> unwanted.add(path));
        }
        unstage(unwanted);
        stager.expect(wanted.entrySet().stream()
                .mapToLong(entry -> entry.getValue().size()
                        - copy.node(entry.getKey()).map(Node::size).orElse(0L))
                .sum());
        reading.expect(wanted.entrySet().stream()
                .filter(entry ->
                        entry.getValue().isFile() && !entry.getValue().content().isEmpty())
                .filter(entry -> !Node.identity(copy.node(entry.getKey()))
                        .equals(entry.getValue().identity()))
                .map(entry -> entry.getValue().content())
                .toList());
        withSideFiles = wanted.keySet().stream()
                .filter(this::isWantedFile)
                .flatMap(path -> Databases.of(path).stream())
                .filter(this::isWantedFile)
                .collect(Collectors.toSet());
        for (var entry : wanted.entrySet()) {
            var path = entry.getKey();
            if (!entry.getValue().isFile()) {
                describe(path, entry.getValue(), Optional.empty());
            } else if (Databases.of(path).filter(withSideFiles::contains).isEmpty()) {
                giveWithSideFiles(path, entry.getValue());
            }
        }
        return copy.endUpdate(selection, warnings);
    }

    private void choose(FileTree tree, PathSelection selection) {
        var doubtful = copy.beginUpdate();
        var changed = copy.isLasting() && selection.isAll()
                ? tree.changedSince(copy.syncPoint, copy.hidden())
                : Optional.<Set<ProjectPath>>empty();
        if (doubtful.isPresent() && changed.isPresent() && chooseAmong(tree, doubtful.get(), changed.get())) {
            return;
        }
        var mirror = new InputSelector(tree, limits);
        mirror.choose(selection, copy.made());
        copy.hidden().clear();
        adopt(mirror, List.copyOf(copy.paths()));
    }

    /** Returns false if all must be looked at, which also gives the right refusal for a project that is too large. */
    private boolean chooseAmong(FileTree tree, Set<ProjectPath> doubtful, Set<ProjectPath> changed) {
        if (changed.size() + doubtful.size() > FEW + copy.size() / LOOKUP_COST) {
            return false;
        }
        SortedSet<ProjectPath> paths = new TreeSet<>(doubtful);
        paths.addAll(changed);
        for (var path : List.copyOf(paths)) {
            // A database's files go together.
            var database = Databases.orItself(path);
            if (!database.equals(path)
                    || copy.file(path)
                            .filter(file -> Databases.mayBeOne(file.size()))
                            .isPresent()) {
                paths.add(database);
                paths.addAll(Databases.sideFiles(database).stream()
                        .filter(side -> side.excess().isEmpty())
                        .toList());
            }
        }
        var mirror = new InputSelector(tree, limits);
        try {
            mirror.chooseAmong(paths, copy);
        } catch (BelljarException e) {
            if (e.code() == ErrorCode.TOO_LARGE) {
                return false;
            }
            throw e;
        }
        paths.forEach(copy.hidden()::remove);
        adopt(mirror, paths);
        return true;
    }

    private void adopt(InputSelector mirror, Collection<ProjectPath> looked) {
        compared = looked;
        wanted = mirror.nodes();
        isUnselected = mirror::isUnselected;
        mirror.hidden().forEach(copy::hide);
    }

    private boolean isWantedFile(ProjectPath path) {
        var node = wanted.get(path);
        return node != null && node.isFile();
    }

    private void unstage(List<ProjectPath> paths) throws IOException {
        var all = Set.copyOf(paths);
        var folders = new HashSet<ProjectPath>();
        for (var path : paths) {
            if (!path.isBeneathAny(all)) {
                stager.unstage(path.toString());
                dropSideFiles(path);
            }
            if (copy.hasFolder(path)) {
                folders.add(path);
            }
            copy.forget(path);
        }
        copy.forgetBeneath(folders);
    }

    /** Sends all but a file's content, if the sandbox's is not the same. */
    private void describe(ProjectPath path, Node node, Optional<Long> stamp) throws IOException {
        var exact = node.with(node.mode());
        if (!copy.node(path).equals(Optional.of(exact))) {
            stager.stage(exact.toStat(path));
        }
        copy.noteGiven(path, exact, stamp);
    }

    /** A journal fits only the main file that it was read with. */
    private void giveWithSideFiles(ProjectPath path, Node file) throws IOException {
        var isUnchanged = give(path, file);
        for (int attempt = 1; withSideFiles.contains(path); attempt++) {
            for (var side : Databases.sideFiles(path)) {
                var node = wanted.get(side);
                if (snapshots.has(path)) {
                    keepOwn(side);
                } else if (node != null && node.isFile() && copy.node(path).isPresent()) {
                    giveWithSideFiles(side, node);
                }
            }
            if (attempt == ATTEMPTS || isUnchanged.getAsBoolean()) {
                return;
            }
            isUnchanged = give(path, file);
        }
    }

    /** Returns a check that the project's file is still the one that was read. */
    private BooleanSupplier give(ProjectPath path, Node file) throws IOException {
        boolean isOutside = file.content().isEmpty();
        if (isOutside && withSideFiles.contains(path) && giveSnapshot(path, file)) {
            return () -> true;
        }
        // Before the content is read, so that an edit in between shows next time.
        var stamp = isOutside && copy.isLasting() ? visit.stamp(path) : Optional.<Long>empty();
        if (isCurrent(path, file, stamp)) {
            keep(path, file, stamp);
            return () -> true;
        }
        // What someone else has put into a file that a run once made is not the run's to see.
        if (isOutside && isUnselected.test(path) && FolderRules.isSecret(path)) {
            copy.made().remove(path);
            leaveOut(path, Optional.empty());
            return () -> true;
        }
        return send(path, file, stamp);
    }

    /** The user may be saving the file just now, and a run must not take a mix of two contents for it unawares. */
    private BooleanSupplier send(ProjectPath path, Node file, Optional<Long> stamp) throws IOException {
        for (int attempt = 1; ; attempt++) {
            ProjectHome.Opened opened;
            try {
                opened = visit.open(path, file, reading);
                if (opened.isSqlite()) {
                    // Closed, or it would count as open.
                    opened.content().close();
                }
            } catch (IOException e) {
                return leaveOut(path, e);
            }
            if (opened.isSqlite()) {
                if (giveSnapshot(path, file)) {
                    return () -> true;
                }
                try {
                    opened = visit.open(path, file, reading);
                } catch (IOException e) {
                    return leaveOut(path, e);
                }
            }
            try (var content = new SizedContent(opened.content(), opened.file().size())) {
                stage(path, opened.file(), content, stamp);
                if (opened.isUnchanged().getAsBoolean()) {
                    return opened.isUnchanged();
                }
                if (attempt == ATTEMPTS) {
                    warnings.about(
                            path, "kept changing while it was mirrored, so the run may have got a mix of old and new.");
                    return () -> true;
                }
            } catch (SizedContent.Broken e) {
                if (attempt == ATTEMPTS) {
                    var broken = new Obstacle(ErrorCode.UNAVAILABLE, "it could not be read to its end", e.getMessage());
                    return leaveOut(path, new Obstacle.Met(broken));
                }
            }
        }
    }

    /** Returns whether it is a database that is open on the host, and has been dealt with. */
    private boolean giveSnapshot(ProjectPath path, Node file) throws IOException {
        Optional<DatabaseSnapshots.Snapshot> snapshot;
        try {
            snapshot = snapshots.take(path, visit);
        } catch (IOException e) {
            var _ = leaveOut(path, e);
            return true;
        }
        if (snapshot.isEmpty()) {
            return false;
        }
        var whole = file.withContent(snapshot.get().sha256(), snapshot.get().size());
        if (Node.identity(copy.node(path)).equals(whole.identity())) {
            keep(path, file, Optional.empty());
        } else {
            for (var side : Databases.sideFiles(path)) {
                keepOwn(side);
            }
            stage(path, whole, snapshot.get().stream(), Optional.empty());
        }
        copy.doubt(path);
        return true;
    }

    private void stage(ProjectPath path, Node file, InputStream content, Optional<Long> stamp) throws IOException {
        copy.forget(path);
        dropSideFiles(path);
        var known = Optional.of(file.content()).filter(sha256 -> !sha256.isEmpty());
        var modified = Instant.EPOCH.plusNanos(file.modified());
        String sha256 = stager.stage(path.toString(), file.size(), file.mode(), modified, known, content);
        copy.noteGiven(path, Node.file(sha256, file.size(), file.mode(), file.modified()), stamp);
    }

    private void keep(ProjectPath path, Node file, Optional<Long> stamp) throws IOException {
        describe(path, copy.node(path).orElseThrow().with(file.mode()).at(file.modified()), stamp);
    }

    /** The host's side file is not given, and one that the sandbox has is no longer the project's. */
    private void keepOwn(ProjectPath side) throws IOException {
        if (copy.file(side).isPresent()) {
            copy.keepSideFile(side);
            unstage(copy.takeStale());
        }
    }

    private void dropSideFiles(ProjectPath database) throws IOException {
        for (var side : copy.dropSideFiles(database)) {
            stager.unstage(side.toString());
        }
    }

    private BooleanSupplier leaveOut(ProjectPath path, IOException why) throws IOException {
        // Journals, and the temporary files of editors and builds, come and go during the walk.
        leaveOut(path, why instanceof NoSuchFileException ? Optional.empty() : Optional.of(Obstacle.of(why)));
        copy.doubt(path);
        return () -> true;
    }

    private void leaveOut(ProjectPath path, Optional<Obstacle> why) throws IOException {
        stager.unstage(path.toString());
        copy.forget(path);
        copy.hide(path, why);
    }

    /** A file that is sent again is a new one to a program that has it open, so content has the last word. */
    private boolean isCurrent(ProjectPath path, Node file, Optional<Long> stamp) {
        return copy.file(path)
                .filter(have -> have.size() == file.size()
                        && ((stamp.isPresent() && stamp.equals(copy.stamp(path)))
                                || visit.sha256(path, file).equals(Optional.of(have.content()))))
                .isPresent();
    }
}
