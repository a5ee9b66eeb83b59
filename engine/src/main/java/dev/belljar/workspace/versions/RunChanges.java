package dev.belljar.workspace.versions;

import dev.belljar.core.Doc;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What has become of a run's changes to files and links. */
public record RunChanges(
        @Doc("Whether run_undo has taken back what it committed.")
        boolean undone,

        @Doc("What it committed, less any version that was pruned.")
        Group committed,

        @Doc("What is stored but not applied. run_redo applies it.")
        Group setAside) {
    private static final int LISTED = 10_000;

    /** Changes, counted in full. */
    public record Group(
            long created,
            long modified,
            long deleted,
            @Doc("The first 10,000, by path.") List<Entry> files) {
        public static Group of(List<Entry> all) {
            return new Group(
                    count(all, ChangedFile.Change.CREATED),
                    count(all, ChangedFile.Change.MODIFIED),
                    count(all, ChangedFile.Change.DELETED),
                    all.stream().limit(LISTED).toList());
        }

        private static long count(List<Entry> all, ChangedFile.Change change) {
            return all.stream().filter(entry -> entry.change() == change).count();
        }
    }

    /** The change to one path. */
    public record Entry(
            @Doc("Relative to the project.") String path,

            @Doc("The run's latest; 0 while it is set aside.")
            int version,

            @Doc("In bytes.") long size,
            ChangedFile.Change change,

            @Doc("Where it points, if it is a symbolic link; else null.") @Nullable
            String linkTarget) {}
}
