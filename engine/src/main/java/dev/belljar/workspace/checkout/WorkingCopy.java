package dev.belljar.workspace.checkout;

import dev.belljar.core.Mode;
import dev.belljar.core.Stat;
import dev.belljar.workspace.folder.Databases;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.PathSelection;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.path.UnicodeForms;
import dev.belljar.workspace.path.Warnings;
import dev.belljar.workspace.versions.SyncPoint;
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
import java.util.function.Predicate;

/** What one sandbox has of a project. Changes are measured against this, and only what differs is sent again. */
public final class WorkingCopy {
    /** Puts files in a sandbox. */
    public interface Stager {
        /** Before any file is staged: how much larger they will be than those that are there. */
        default void expect(long bytes) {}

        /** Replaces whatever is at the path. Returns the content's SHA-256. */
        String stage(String path, long size, Mode mode, Instant modified, Optional<String> sha256, InputStream content)
                throws IOException;

        /** Makes a folder or a link, or sets the mode and time of a file that is there. */
        void stage(Stat entry) throws IOException;

        /** With all beneath it. */
        void unstage(String path) throws IOException;
    }

    private enum Use {
        ONE_RUN,
        /** Each run is to find what a new copy would have. */
        MANY_RUNS,
        SESSION
    }

    /** @param stamp that of a real folder's file when it had this content */
    private record Entry(Node node, Optional<Long> stamp) {}

    final SyncPoint syncPoint = new SyncPoint();

    private final Use use;
    private final Map<ProjectPath, Entry> entries = new HashMap<>();
    private final InputBudget tally = new InputBudget();

    /** Those with a name that has a second Unicode spelling. */
    private final Set<ProjectPath> accented = new HashSet<>();

    /** In the sandbox, with content that the project did not take. */
    private final Set<ProjectPath> stale = new HashSet<>();

    /** To be compared with the project before the next run, whether or not that has changed. */
    private final Set<ProjectPath> doubtful = new HashSet<>();

    /** By a session's own calls. They stay, whatever is selected. */
    private final Set<ProjectPath> made = new HashSet<>();

    /** The sandbox's own, of databases that are open on the host. */
    private final Set<ProjectPath> sideFiles = new HashSet<>();

    /** What Belljar's own rules kept from the sandbox, of all that the selection reached; and why, if that is said. */
    private final Map<ProjectPath, Optional<Obstacle>> hidden = new HashMap<>();

    private Predicate<ProjectPath> selected = _ -> false;
    private boolean isWhole;
    private Set<String> lastWarnings = Set.of();

    private WorkingCopy(Use use) {
        this.use = use;
    }

    public static WorkingCopy forOneRun() {
        return new WorkingCopy(Use.ONE_RUN);
    }

    public static WorkingCopy forManyRuns() {
        return new WorkingCopy(Use.MANY_RUNS);
    }

    public static WorkingCopy forSession() {
        return new WorkingCopy(Use.SESSION);
    }

    /** How many files, folders and links it has. */
    public int size() {
        return entries.size();
    }

    public long bytes() {
        return tally.bytes();
    }

    /** The sandbox no longer has these. */
    public void forget(Collection<String> paths) {
        paths.stream().map(ProjectPath::of).forEach(path -> {
            forget(path);
            doubt(path);
        });
    }

    void forget(ProjectPath path) {
        var old = entries.remove(path);
        if (old != null) {
            tally.subtract(path, old.node());
            accented.remove(path);
        }
        stale.remove(path);
        sideFiles.remove(path);
    }

    /** The same for all beneath these folders, of which it then knows nothing. */
    void forgetBeneath(Set<ProjectPath> folders) {
        if (!folders.isEmpty()) {
            var all = new ArrayList<>(entries.keySet());
            all.addAll(sideFiles);
            all.stream().filter(path -> path.isBeneathAny(folders)).forEach(this::forget);
            hidden.keySet().removeIf(path -> path.isBeneathAny(folders));
        }
    }

    Optional<Node> node(ProjectPath path) {
        return Optional.ofNullable(entries.get(path)).map(Entry::node);
    }

    Optional<Node> file(ProjectPath path) {
        return node(path).filter(Node::isFile);
    }

    boolean hasFolder(ProjectPath path) {
        return path.equals(ProjectPath.ROOT)
                || node(path).filter(Node::isFolder).isPresent();
    }

    Set<ProjectPath> paths() {
        return entries.keySet();
    }

    Set<ProjectPath> accented() {
        return accented;
    }

    InputBudget tally() {
        return tally;
    }

    Set<ProjectPath> hidden() {
        return hidden.keySet();
    }

    void hide(ProjectPath path, Optional<Obstacle> why) {
        hidden.put(path, why);
    }

    /** Whether the sandbox would have been given it, had it been there. */
    boolean selects(ProjectPath path) {
        return selected.test(path);
    }

    /** The sandbox has this, as its run left it. */
    void accept(ProjectPath path, Node node) {
        noteGiven(path, node, Optional.empty());
    }

    void noteMade(ProjectPath path) {
        if (use == Use.SESSION) {
            made.add(path);
        }
    }

    /** The sandbox has something at the path that it must lose. */
    void reject(ProjectPath path) {
        forget(path);
        if (isLasting()) {
            stale.add(path);
            doubtful.add(path);
        }
    }

    void doubt(ProjectPath path) {
        if (isLasting()) {
            doubtful.add(path);
        }
    }

    /** In a session it stays as long as its database does, since a connection there may have it open. */
    void keepSideFile(ProjectPath path) {
        if (use == Use.SESSION) {
            forget(path);
            sideFiles.add(path);
        } else {
            reject(path);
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
        return use != Use.ONE_RUN;
    }

    Set<ProjectPath> made() {
        return made;
    }

    Optional<Long> stamp(ProjectPath path) {
        return Optional.ofNullable(entries.get(path)).flatMap(Entry::stamp);
    }

    /** The sandbox has the project's. */
    void noteGiven(ProjectPath path, Node node, Optional<Long> stamp) {
        forget(path);
        entries.put(path, new Entry(node, stamp));
        tally.add(path, node);
        if (UnicodeForms.hasOther(path.name())) {
            accented.add(path);
        }
    }

    /** Returns what the sandbox must lose, and forgets that. */
    List<ProjectPath> takeStale() {
        var taken = List.copyOf(stale);
        stale.clear();
        return taken;
    }

    /** Returns the paths in doubt, if it has all else of the whole project. It has not, until {@link #endUpdate}. */
    Optional<Set<ProjectPath>> beginUpdate() {
        var taken = Optional.of(Set.copyOf(doubtful)).filter(_ -> isWhole);
        isWhole = false;
        doubtful.clear();
        return taken;
    }

    /** Returns the warnings of what is hidden. A session gets each once. */
    List<String> endUpdate(PathSelection selection, Warnings warnings) {
        isWhole = selection.isAll();
        selected = selection.matcher();
        hidden.keySet().removeIf(entries::containsKey);
        hidden.entrySet().stream()
                .sorted(Map.Entry.comparingByKey())
                .forEach(entry ->
                        entry.getValue().ifPresent(why -> why.warn(warnings, entry.getKey(), InputSelector.LEFT_OUT)));
        var told = lastWarnings;
        var sentences = warnings.sentences();
        lastWarnings = use == Use.SESSION ? Set.copyOf(sentences) : Set.of();
        return sentences.stream().filter(sentence -> !told.contains(sentence)).toList();
    }
}
