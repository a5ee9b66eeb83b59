package dev.belljar.run;

import dev.belljar.attest.Evidence;
import dev.belljar.project.Rider;
import dev.belljar.sandbox.Sandbox;
import java.io.IOException;
import java.util.List;

/** What becomes of the files in one run's working directory. */
interface Workdir extends AutoCloseable {
    /** Starts empty, and is thrown away. */
    Workdir SCRATCH = new Workdir() {
        @Override
        public void stage(Sandbox sandbox) {}

        @Override
        public List<Evidence.Input> inputs() {
            return List.of();
        }

        @Override
        public ProjectResult commit(Sandbox sandbox, RunResult run, Rider<ProjectResult> rider) {
            return ProjectResult.of(run);
        }

        @Override
        public ProjectResult abandon(RunResult run) {
            return ProjectResult.of(run);
        }

        @Override
        public boolean wasDiscarded() {
            return false;
        }

        @Override
        public void close() {}
    };

    void stage(Sandbox sandbox) throws IOException;

    /** What was staged. */
    List<Evidence.Input> inputs();

    /** The rider is called only if there are changes to commit. */
    ProjectResult commit(Sandbox sandbox, RunResult run, Rider<ProjectResult> rider) throws IOException;

    /** For a run that was cut short, whose files may be half written. */
    ProjectResult abandon(RunResult run);

    /** Whether the sandbox has changes that the project did not take. */
    boolean wasDiscarded();

    @Override
    void close();
}
