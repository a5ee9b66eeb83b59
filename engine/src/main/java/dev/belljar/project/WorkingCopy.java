package dev.belljar.project;

import dev.belljar.core.Mode;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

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

    private final boolean lasting;
    private final Map<ProjectPath, Entry> files = new HashMap<>();

    /** In the sandbox, with content that the project did not take. */
    private final Set<ProjectPath> stale = new HashSet<>();

    /** By the sandbox's own runs. They stay, whatever is selected. */
    private final Set<ProjectPath> made = new HashSet<>();

    /** By its own runs, where the project had no file, and changed by nobody else since. Such a one is theirs to remove. */
    private final Set<ProjectPath> created = new HashSet<>();

    /** The sandbox's own, of databases that are open on the host. */
    private final Set<ProjectPath> sideFiles = new HashSet<>();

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
        sideFiles.remove(path);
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
        noteGiven(path, content, Optional.empty());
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

    /** It stays in the sandbox as long as its database does, since a connection there may have it open. */
    void keepSideFile(ProjectPath path) {
        forget(path);
        if (lasting) {
            sideFiles.add(path);
        }
    }

    /** Returns those of the database's side files that the sandbox has, and forgets them. */
    List<ProjectPath> dropSideFiles(ProjectPath database) {
        var had = sideFiles.isEmpty()
                ? List.<ProjectPath>of()
                : Databases.sideFiles(database).stream()
                        .filter(sideFiles::contains)
                        .toList();
        had.forEach(sideFiles::remove);
        return had;
    }

    boolean isLasting() {
        return lasting;
    }

    Set<ProjectPath> made() {
        return made;
    }

    Optional<String> stamp(ProjectPath path) {
        return Optional.ofNullable(files.get(path)).flatMap(Entry::stamp);
    }

    /** The sandbox has the project's file. */
    void noteGiven(ProjectPath path, Content content, Optional<String> stamp) {
        files.put(path, new Entry(content, stamp));
        stale.remove(path);
        sideFiles.remove(path);
    }

    /** Returns what the sandbox has and must not keep, and forgets it. */
    List<ProjectPath> retain(Set<ProjectPath> wanted) {
        made.retainAll(wanted);
        files.keySet().stream().filter(path -> !wanted.contains(path)).toList().forEach(this::reject);
        var unwanted = List.copyOf(stale);
        stale.clear();
        return unwanted;
    }

    /** Call it once all files are given. Returns their folders. */
    Set<ProjectPath> noteAllGiven(Collection<ProjectPath> keptBack, int mostFolders) {
        givenFolders = ProjectPath.foldersOf(files.keySet());
        if (folders.size() > mostFolders) {
            folders.keySet().retainAll(givenFolders);
        }
        hidden = keptBack.stream()
                .filter(path -> !files.containsKey(path) && !givenFolders.contains(path))
                .collect(Collectors.toSet());
        return givenFolders;
    }

    /** Returns those that were not given last time. */
    List<String> onlyNew(List<String> warnings) {
        var told = Set.copyOf(lastWarnings);
        lastWarnings = warnings;
        return warnings.stream().filter(sentence -> !told.contains(sentence)).toList();
    }
}
