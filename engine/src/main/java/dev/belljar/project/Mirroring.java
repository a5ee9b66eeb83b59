package dev.belljar.project;

import dev.belljar.core.Mode;
import dev.belljar.store.Blobs;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/** Brings a sandbox in line with its project, before one run. */
final class Mirroring {
    private static final int ATTEMPTS = 3;

    private final WorkingCopy copy;
    private final Home.Visit visit;
    private final Blobs.Reading reading;
    private final Snapshots snapshots;
    private final WorkingCopy.Stager stager;
    private final ProjectLimits limits;
    private final Warnings warnings = new Warnings();
    private final Mirror mirror;
    private final Map<ProjectPath, Tree.File> wanted;
    private final List<ProjectPath> sent = new ArrayList<>();
    private final List<ProjectPath> keptBack = new ArrayList<>();
    private Set<ProjectPath> withSideFiles = Set.of();

    Mirroring(
            WorkingCopy copy,
            Home.Visit visit,
            Blobs.Reading reading,
            Snapshots snapshots,
            WorkingCopy.Stager stager,
            ProjectLimits limits) {
        this.copy = copy;
        this.visit = visit;
        this.reading = reading;
        this.snapshots = snapshots;
        this.stager = stager;
        this.limits = limits;
        this.mirror = new Mirror(limits, warnings);
        this.wanted = mirror.files();
    }

    /** Returns the warnings that were not given last time. */
    List<String> follow(Selection selection) throws IOException {
        visit.look(tree -> mirror.choose(tree, selection, copy.made()));
        for (var path : copy.retain(wanted.keySet())) {
            stager.unstage(path.toString());
            dropSideFiles(path);
        }
        reading.expect(wanted.values().stream()
                .filter(file -> !copy.content(file.path()).map(Content::sha256).equals(file.sha256()))
                .flatMap(file -> file.sha256().stream())
                .toList());
        withSideFiles = wanted.keySet().stream()
                .flatMap(path -> Databases.of(path).stream())
                .filter(wanted::containsKey)
                .collect(Collectors.toSet());
        for (var file : wanted.values()) {
            if (Databases.of(file.path()).filter(withSideFiles::contains).isEmpty()) {
                giveWithSideFiles(file);
            }
        }
        keptBack.addAll(mirror.hidden());
        giveFolderModes(copy.noteAllGiven(keptBack, limits.mirrorFiles()));
        return copy.onlyNew(warnings.sentences());
    }

    /** A journal fits only the main file that it was read with. */
    private void giveWithSideFiles(Tree.File file) throws IOException {
        var path = file.path();
        var isUnchanged = give(file);
        for (int attempt = 1; withSideFiles.contains(path); attempt++) {
            for (var side : Databases.sideFiles(path)) {
                if (snapshots.has(path)) {
                    keepOwn(side);
                } else if (wanted.containsKey(side) && copy.content(path).isPresent()) {
                    giveWithSideFiles(wanted.get(side));
                }
            }
            if (attempt == ATTEMPTS || isUnchanged.getAsBoolean()) {
                return;
            }
            isUnchanged = give(file);
        }
    }

    /** Returns a check that the project's file is still the one that was read. */
    private BooleanSupplier give(Tree.File file) throws IOException {
        var path = file.path();
        if (withSideFiles.contains(path) && giveSnapshot(file)) {
            return () -> true;
        }
        // Before the content is read, so that an edit in between shows next time.
        var stamp = copy.isLasting() ? visit.stamp(path) : Optional.<String>empty();
        if (isCurrent(file, stamp)) {
            keep(file, stamp);
            return () -> true;
        }
        // What someone else has put into a file that a run once made is not the run's to see.
        if (visit instanceof FolderVisit
                && mirror.isUnselected(path)
                && !FolderRules.needingNames(path).isEmpty()) {
            copy.made().remove(path);
            leaveOut(path);
            return () -> true;
        }
        return send(file, stamp);
    }

    /** The user may be saving the file just now, and a run must not take a mix of two contents for it unawares. */
    private BooleanSupplier send(Tree.File file, Optional<String> stamp) throws IOException {
        var path = file.path();
        for (int attempt = 1; ; attempt++) {
            Home.Opened opened;
            try {
                opened = visit.open(file, reading);
                if (opened.isSqlite()) {
                    // Closed, or it would count as open.
                    opened.content().close();
                }
            } catch (IOException e) {
                return leaveOut(path, e);
            }
            if (opened.isSqlite()) {
                if (giveSnapshot(file)) {
                    return () -> true;
                }
                try {
                    opened = visit.open(file, reading);
                } catch (IOException e) {
                    return leaveOut(path, e);
                }
            }
            try (var content = new WholeContent(opened.content(), opened.file().size())) {
                stage(opened.file(), content, stamp);
                if (opened.isUnchanged().getAsBoolean()) {
                    return opened.isUnchanged();
                }
                if (attempt == ATTEMPTS) {
                    warnings.about(
                            path, "kept changing while it was mirrored, so the run may have got a mix of old and new.");
                    return () -> true;
                }
            } catch (WholeContent.Broken e) {
                if (attempt == ATTEMPTS) {
                    warnings.about(path, Mirror.LEFT_OUT + ": it could not be read to its end.", e.getMessage());
                    leaveOut(path);
                    return () -> true;
                }
            }
        }
    }

    /** Returns whether it is a database that is open on the host, and has been dealt with. */
    private boolean giveSnapshot(Tree.File file) throws IOException {
        var path = file.path();
        Optional<Snapshots.Snapshot> snapshot;
        try {
            snapshot = snapshots.take(path, visit);
        } catch (IOException e) {
            var _ = leaveOut(path, e);
            return true;
        }
        if (snapshot.isEmpty()) {
            return false;
        }
        var sha256 = Optional.of(snapshot.get().sha256());
        if (copy.content(path).map(Content::sha256).equals(sha256)) {
            keep(file, Optional.empty());
        } else {
            Databases.sideFiles(path).forEach(this::keepOwn);
            var whole = new Tree.File(path, snapshot.get().size(), file.mode(), file.modified(), sha256);
            stage(whole, snapshot.get().stream(), Optional.empty());
        }
        return true;
    }

    private void stage(Tree.File file, InputStream content, Optional<String> stamp) throws IOException {
        var path = file.path();
        copy.reject(path);
        dropSideFiles(path);
        String sha256 =
                stager.stage(path.toString(), file.size(), file.mode(), file.modified(), file.sha256(), content);
        copy.noteGiven(path, new Content(sha256, file.size(), file.mode()), stamp);
        sent.add(path);
    }

    private void keep(Tree.File file, Optional<String> stamp) throws IOException {
        var have = copy.content(file.path()).orElseThrow();
        if (!have.mode().equals(file.mode())) {
            stager.setMode(file.path().toString(), file.mode());
        }
        copy.noteGiven(file.path(), have.with(file.mode()), stamp);
    }

    /** The host's side file is not given, and one that the sandbox has is no longer the project's. */
    private void keepOwn(ProjectPath side) {
        if (copy.content(side).isPresent()) {
            copy.keepSideFile(side);
        }
    }

    private void dropSideFiles(ProjectPath database) throws IOException {
        for (var side : copy.dropSideFiles(database)) {
            stager.unstage(side.toString());
        }
    }

    private BooleanSupplier leaveOut(ProjectPath path, IOException why) throws IOException {
        // Journals, and the temporary files of editors and builds, come and go during the walk.
        if (!(why instanceof NoSuchFileException)) {
            Obstacle.of(why).warn(warnings, path, Mirror.LEFT_OUT);
        }
        leaveOut(path);
        return () -> true;
    }

    private void leaveOut(ProjectPath path) throws IOException {
        stager.unstage(path.toString());
        copy.forget(path);
        keptBack.add(path);
    }

    private void giveFolderModes(Set<ProjectPath> folders) throws IOException {
        // The sandbox may have had to make these just now, with the default mode.
        var remade = ProjectPath.foldersOf(sent);
        var modes = visit.folderModes(folders);
        for (var path : new TreeSet<>(folders)) {
            var mode = modes.getOrDefault(path, Mode.FOLDER);
            if (copy.noteFolder(path, mode) || (remade.contains(path) && !mode.equals(Mode.FOLDER))) {
                stager.setMode(path.toString(), mode);
            }
        }
    }

    /** A file that is sent again is a new one to a program that has it open, so content has the last word. */
    private boolean isCurrent(Tree.File file, Optional<String> stamp) {
        return copy.content(file.path())
                .filter(have -> have.size() == file.size()
                        && ((stamp.isPresent() && stamp.equals(copy.stamp(file.path())))
                                || visit.sha256(file).equals(Optional.of(have.sha256()))))
                .isPresent();
    }
}
