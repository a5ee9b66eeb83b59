package dev.belljar.run;

import dev.belljar.core.Cancellation;
import dev.belljar.sandbox.Outcome;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Program;
import dev.belljar.sandbox.Sandbox;
import dev.belljar.sandbox.Threads;
import java.io.IOException;
import java.util.function.LongSupplier;

/** A fresh sandbox on a kept working copy. Only a run that ended by itself, and was collected whole, leaves the copy. */
record KeptLease(KeptCopies owner, KeptCopies.Kept kept, Profile profile, Sandbox sandbox, ProjectWorkdir workdir)
        implements Lease {
    @Override
    public LongSupplier meter() {
        return () -> sandbox.memoryInUse() + kept.volume.files().memoryInUse();
    }

    @Override
    public Outcome run(Program program, OutputListener listener, Cancellation cancellation) throws IOException {
        var outcome = sandbox.run(program, listener, cancellation);
        if (outcome.wasCutShort()) {
            // Its supervisor may have been killed first, and the rest must not write while the files are read.
            sandbox.close();
        } else {
            kept.volume.prepare(profile);
        }
        return outcome;
    }

    @Override
    public void close() {
        try (workdir) {
            Threads.BLOCKING.execute(sandbox::close);
        }
        if (workdir.wasCollected() && kept.volume.files().isPlain()) {
            owner.giveBack(kept);
        } else {
            Threads.BLOCKING.execute(kept.volume::close);
        }
    }
}
