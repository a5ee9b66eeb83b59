package dev.belljar.run;

import dev.belljar.core.Cancellation;
import java.io.IOException;

/** Tells one image from another that has the same name. */
public record ImageIdentity(SandboxPools sandboxes, TrialRuns trials) {
    /** The back end and the image's digest. An image that has none is looked at by a run. */
    public String get(Cancellation cancellation) {
        var backend = sandboxes.supply(cancellation).backend();
        try {
            var digest = backend.imageDigest();
            return backend.name() + " " + (digest.isPresent() ? digest.get() : trials.fingerprint(backend));
        } catch (IOException e) {
            throw Refusals.noSandbox(e);
        }
    }
}
