package dev.belljar.sandbox;

import dev.belljar.core.NotConfiguredException;
import java.io.IOException;

/** Knows how to bring up one kind of back end on this machine, and how to explain why it cannot. */
public interface BackendProvider {
    /** A real run, which a back end must pass before it is used. */
    @FunctionalInterface
    interface Trial {
        /** Fails with what the guest or its launcher said. */
        void run(Backend backend) throws IOException;
    }

    /** "native" or "docker". */
    String name();

    /**
     * Sweeps what dead owners left, and returns a back end that has passed the trial.
     *
     * @throws NotConfiguredException naming the cause and its remedy; nothing is left behind
     */
    Backend open(Trial trial);
}
