package dev.belljar.run;

import dev.belljar.attest.Evidence;
import dev.belljar.sandbox.Sandbox;
import dev.belljar.workspace.checkout.CommitHook;
import java.io.IOException;
import java.util.List;
import java.util.function.LongConsumer;

/** Where the files of a call's working directory come from, and what becomes of them. */
interface Workdir extends AutoCloseable {
    /** Starts empty, and is thrown away. */
    Workdir NONE = new Workdir() {};

    /** Whether it has nothing to put in a sandbox, and wants nothing back. */
    default boolean isUnused() {
        return true;
    }

    /** Only then is the run in its project's list. */
    default boolean canChangeProject() {
        return false;
    }

    /** First tells {@code needing}, which may throw, how many bytes are to come, where those can be many. */
    default void stage(Sandbox sandbox, LongConsumer needing) throws IOException {}

    /** What was staged. */
    default List<Evidence.Input> inputs() {
        return List.of();
    }

    /** The hook is called only if there are changes to commit. */
    default ProjectResult commit(
            Sandbox sandbox, RunResult run, ConflictRetries.Turn turn, CommitHook<ProjectResult> hook)
            throws IOException {
        return ProjectResult.of(run);
    }

    /** For a run that was cut short, whose files may be half written. It may have taken its supervisor with it. */
    default ProjectResult abandon(Sandbox sandbox, RunResult run, CommitHook<ProjectResult> hook) {
        return ProjectResult.of(run);
    }

    /** Whether the sandbox has changes that the project did not take. */
    default boolean wasDiscarded() {
        return false;
    }

    @Override
    default void close() {}
}
