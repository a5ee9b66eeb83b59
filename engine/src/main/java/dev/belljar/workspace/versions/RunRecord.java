package dev.belljar.workspace.versions;

import dev.belljar.core.Doc;
import java.util.List;
import java.util.Optional;

/** A run on a project. */
public record RunRecord(
        @Doc("Names the run.") String runId,
        @Doc("When it ended, in ISO 8601 and UTC.") String createdAt,
        @Doc("python, node or bash.") String language,
        @Doc("The program's exit code.") int exitCode,
        @Doc("Why it ended.") String endedBy,
        @Doc("How many files it changed.") int changed,

        @Doc("The paths that it changed: the first 1,000, less any whose version was pruned.")
        List<String> paths,

        @Doc("Whether run_undo has taken it back. run_redo applies it again.")
        boolean undone,

        @Doc("Whether it has changes that are stored but not applied. run_redo applies them.")
        boolean setAside) {
    /** In words, unless its changes are simply in the project. */
    public Optional<String> state() {
        return undone ? Optional.of("undone") : Optional.of("changes set aside").filter(_ -> setAside);
    }
}
