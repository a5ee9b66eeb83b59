package dev.belljar.run;

import dev.belljar.admission.MemoryLedger;
import dev.belljar.core.Cancellation;
import dev.belljar.sandbox.Outcome;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.Pool;
import dev.belljar.sandbox.Program;
import dev.belljar.sandbox.Sandbox;
import java.io.IOException;
import java.util.Optional;
import java.util.function.LongSupplier;

/** A sandbox and its files, for the length of one call. All that sets a session's call apart from a run is behind this. */
interface Lease extends AutoCloseable {
    interface Source {
        Lease take(SandboxPools.Supply supply) throws IOException;

        /** Its sandbox's, if that outlasts the call. */
        default Optional<MemoryLedger.Claim> claim() {
            return Optional.empty();
        }

        /** Its sandbox has failed, or has refused its files. */
        default void failed(IOException cause) {}
    }

    /** For one call. Closing it destroys the sandbox. */
    record Fresh(Pool.Lease pooled, Workdir workdir) implements Lease {
        @Override
        public Sandbox sandbox() {
            return pooled.sandbox();
        }

        @Override
        public void close() {
            try (workdir) {
                pooled.close();
            }
        }
    }

    Sandbox sandbox();

    Workdir workdir();

    /** Reads its memory in use. It may outlast the lease, and so holds on to no more than the sandbox. */
    default LongSupplier meter() {
        return sandbox()::memoryInUse;
    }

    default Outcome run(Program program, OutputListener listener, Cancellation cancellation) throws IOException {
        return sandbox().run(program, listener, cancellation);
    }

    /** The result as its caller is to see it, and so as it is recorded. */
    default RunResult report(RunResult run, Recording recording) {
        return run;
    }

    @Override
    void close() throws IOException;
}
