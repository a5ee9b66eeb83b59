package dev.belljar.project;

import dev.belljar.core.Mode;
import dev.belljar.store.Blobs;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What one sandbox has of a project. Changes are measured against this, and only what differs is sent again. */
public final class WorkingCopy {
    /** Puts files in a sandbox. */
    public interface Stager {
        /** Replaces whatever is at the path. Returns the content's SHA-256. */
        String stage(String path, long size, Mode mode, Instant modified, Optional<String> sha256, InputStream content)
                throws IOException;

        /** Of a file that is there, or else of a folder. */
        void setMode(String path, Mode mode) throws IOException;

        void unstage(String path) throws IOException;
    }

    /** @param stamp that of a real folder's file when it had this content */
    private record Entry(Content content, Optional<String> stamp) {}

    private static final int SEND_ATTEMPTS = 3;

    private final boolean lasting;
    private final Map<ProjectPath, Entry> files = new HashMap<>();

    /** In the sandbox, with content that the project did not take. */
    private final Set<ProjectPath> stale = new HashSet<>();

    /** By the sandbox's own runs. They stay, whatever is selected. */
    private final Set<ProjectPath> made = new HashSet<>();

    /** By its own runs, where the project had no file, and changed by nobody else since. Such a one is theirs to remove. */
    private final Set<ProjectPath> created = new HashSet<>();

    /** The sandbox's folders that may not have the default mode. */
    private final Map<ProjectPath, Mode> folders = new HashMap<>();

    private Set<ProjectPath> givenFolders = Set.of();
    private Set<ProjectPath> hidden = Set.of();
    private List<String> lastWarnings = List.of();

    private WorkingCopy(boolean lasting) {
        this.lasting = lasting;
    }

    public static WorkingCopy forOneRun() {
        return new WorkingCopy(false);
    }

    public static WorkingCopy forManyRuns() {
        return new WorkingCopy(true);
    }

    /** The sandbox no longer has these. */
    public void forget(Collection<String> paths) {
        paths.stream().map(ProjectPath::of).forEach(this::forget);
    }

    void forget(ProjectPath path) {
        created.remove(path);
        files.remove(path);
        stale.remove(path);
    }

    Optional<Content> content(ProjectPath path) {
        return Optional.ofNullable(files.get(path)).map(Entry::content);
    }

    /** Those that the project has too. */
    Set<ProjectPath> paths() {
        return files.keySet();
    }

    /** The files and folders that Belljar's own rules kept from the sandbox, of those that the selection reached. */
    Set<ProjectPath> hidden() {
        return hidden;
    }

    Mode folderMode(ProjectPath path) {
        return folders.getOrDefault(path, Mode.FOLDER);
    }

    boolean wasGivenFolder(ProjectPath path) {
        return givenFolders.contains(path);
    }

    /** Returns whether that changes a folder of the project's. */
    boolean noteFolder(ProjectPath path, Mode mode) {
        var old = mode.equals(Mode.FOLDER) ? folders.remove(path) : folders.put(path, mode);
        return wasGivenFolder(path) && !mode.equals(old == null ? Mode.FOLDER : old);
    }

    void accept(ProjectPath path, Content content) {
        files.put(path, new Entry(content, Optional.empty()));
        stale.remove(path);
        if (lasting) {
            made.add(path);
        }
    }

    void noteCreated(ProjectPath path) {
        if (lasting) {
            created.add(path);
        }
    }

    boolean wasCreatedHere(ProjectPath path) {
        return created.contains(path);
    }

    void reject(ProjectPath path) {
        created.remove(path);
        files.remove(path);
        if (lasting) {
            stale.add(path);
        }
    }

    /** Brings the sandbox in line with the project, and returns the warnings that were not given last time. */
    List<String> follow(
            Home.Visit visit, Blobs.Reading reading, Selection selection, ProjectLimits limits, Stager stager)
            throws IOException {
        var warnings = new Warnings();
        var mirror = new Mirror(limits, warnings);
        visit.look(tree -> mirror.choose(tree, selection, made));
        var wanted = mirror.files();
        made.retainAll(wanted.keySet());
        files.keySet().stream()
                .filter(path -> !wanted.containsKey(path))
                .toList()
                .forEach(this::reject);
        for (var path : List.copyOf(stale)) {
            stager.unstage(path.toString());
            stale.remove(path);
        }
        reading.expect(wanted.values().stream()
                .filter(file -> !content(file.path()).map(Content::sha256).equals(file.sha256()))
                .flatMap(file -> file.sha256().stream())
                .toList());
        var sent = new ArrayList<ProjectPath>();
        for (var file : wanted.values()) {
            // Before the content is read, so that an edit in between shows next time.
            var stamp = lasting ? visit.stamp(file.path()) : Optional.<String>empty();
            var entry = files.get(file.path());
            if (entry != null && isCurrent(entry, file, stamp, visit)) {
                if (!entry.content().mode().equals(file.mode())) {
                    stager.setMode(file.path().toString(), file.mode());
                }
                files.put(file.path(), new Entry(entry.content().with(file.mode()), stamp));
                continue;
            }
            reject(file.path());
            // What someone else has put into a file that a run once made is not the run's to see.
            if (visit instanceof FolderVisit
                    && mirror.isUnselected(file.path())
                    && !FolderRules.needingNames(file.path()).isEmpty()) {
                stager.unstage(file.path().toString());
                forget(file.path());
                made.remove(file.path());
                continue;
            }
            send(file, visit, reading, stager, warnings).ifPresent(content -> {
                files.put(file.path(), new Entry(content, stamp));
                stale.remove(file.path());
                sent.add(file.path());
            });
        }
        followFolders(visit, foldersOf(sent), limits, stager);
        hidden = Stream.concat(mirror.hidden().stream(), wanted.keySet().stream())
                .filter(path -> !files.containsKey(path) && !givenFolders.contains(path))
                .collect(Collectors.toSet());
        var told = Set.copyOf(lastWarnings);
        lastWarnings = warnings.sentences();
        return lastWarnings.stream()
                .filter(sentence -> !told.contains(sentence))
                .toList();
    }

    /** @param remade those that the sandbox may have had to make just now, with the default mode */
    private void followFolders(Home.Visit visit, Set<ProjectPath> remade, ProjectLimits limits, Stager stager)
            throws IOException {
        givenFolders = foldersOf(files.keySet());
        if (folders.size() > limits.mirrorFiles()) {
            folders.keySet().retainAll(givenFolders);
        }
        var modes = visit.folderModes(givenFolders);
        for (var path : new TreeSet<>(givenFolders)) {
            var mode = modes.getOrDefault(path, Mode.FOLDER);
            if (noteFolder(path, mode) || (remade.contains(path) && !mode.equals(Mode.FOLDER))) {
                stager.setMode(path.toString(), mode);
            }
        }
    }

    private static Set<ProjectPath> foldersOf(Collection<ProjectPath> files) {
        var folders =
                ProjectPath.withFolders(files.stream().map(ProjectPath::parent).toList());
        folders.remove(ProjectPath.ROOT);
        return folders;
    }

    /** The user may be saving the file just now, and a run must not take a mix of two contents for it unawares. */
    private static Optional<Content> send(
            Tree.File file, Home.Visit visit, Blobs.Reading reading, Stager stager, Warnings warnings)
            throws IOException {
        var path = file.path();
        for (int attempt = 1; ; attempt++) {
            boolean last = attempt == SEND_ATTEMPTS;
            Home.Opened opened;
            try {
                opened = visit.open(file, reading);
            } catch (IOException e) {
                Obstacle.of(e).warn(warnings, path, Mirror.LEFT_OUT);
                stager.unstage(path.toString());
                return Optional.empty();
            }
            var now = opened.file();
            try (var content = new WholeContent(opened.content(), now.size())) {
                String sha256 =
                        stager.stage(path.toString(), now.size(), now.mode(), now.modified(), now.sha256(), content);
                boolean steady = opened.isUnchanged().getAsBoolean();
                if (!steady && last) {
                    warnings.about(
                            path, "kept changing while it was mirrored, so the run may have got a mix of old and new.");
                }
                if (steady || last) {
                    return Optional.of(new Content(sha256, now.size(), now.mode()));
                }
            } catch (WholeContent.Broken e) {
                if (last) {
                    warnings.about(path, Mirror.LEFT_OUT + ": it could not be read to its end.", e.getMessage());
                    return Optional.empty();
                }
            }
        }
    }

    /** A file that is sent again is a new one to a program that has it open, so content has the last word. */
    private static boolean isCurrent(Entry entry, Tree.File file, Optional<String> stamp, Home.Visit visit) {
        var have = entry.content();
        return have.size() == file.size()
                && ((stamp.isPresent() && stamp.equals(entry.stamp()))
                        || visit.sha256(file).equals(Optional.of(have.sha256())));
    }
}
