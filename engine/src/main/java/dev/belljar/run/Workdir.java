package dev.belljar.run;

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
        public ProjectResult commit(Sandbox sandbox, RunResult run) {
            return new ProjectResult(run, List.of(), List.of());
        }

        @Override
        public void close() {}
    };

    void stage(Sandbox sandbox) throws IOException;

    ProjectResult commit(Sandbox sandbox, RunResult run) throws IOException;

    @Override
    void close();
}
