package dev.belljar.run;

import dev.belljar.sandbox.Sandbox;
import java.io.IOException;

/** What becomes of the files in one run's working directory. */
interface Workdir extends AutoCloseable {
    /** Starts empty, and is thrown away. */
    Workdir SCRATCH = new Workdir() {
        @Override
        public void stage(Sandbox sandbox) {}

        @Override
        public ProjectResult commit(Sandbox sandbox, RunResult run) {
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

    ProjectResult commit(Sandbox sandbox, RunResult run) throws IOException;

    /** For a run that was cut short, whose files may be half written. */
    ProjectResult abandon(RunResult run);

    /** Whether the sandbox has changes that the project did not take. */
    boolean wasDiscarded();

    @Override
    void close();
}
