package dev.belljar.sandbox;

import dev.belljar.core.ByteSize;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * A way to confine the guest. It only starts one under given limits; what is said to the guest afterwards is the same
 * on every back end, and is written in {@link Sandbox}. Safe for use by many threads.
 */
public interface Backend extends AutoCloseable {
    /** "native" or "docker". */
    String name();

    /** The image as the operator named it. */
    String image();

    /** A built image's digest, or Docker's image id. Empty for the host image and for a root folder made elsewhere. */
    default Optional<String> imageDigest() {
        return Optional.empty();
    }

    List<Protection> protections();

    /**
     * Starts a guest that has never run any code, and leaves it waiting for its set-up message. A cause that only the
     * operator can remove is thrown as {@link dev.belljar.core.NotConfiguredException}.
     */
    Guest start(Profile profile) throws IOException;

    /** How much of what the profile wants imported it can offer now. The first call may wait a few seconds for that. */
    default Profile.Preload preload(Profile profile) {
        return Profile.Preload.NOTHING;
    }

    /** Whether {@link Mount#ROOT} can be a scratch folder. That takes a guest that makes its own mounts. */
    default boolean hasLayers() {
        return false;
    }

    /** Whether it can make a {@link Volume}. */
    default boolean hasVolumes() {
        return false;
    }

    /** What all sandboxes together may use. */
    ByteSize totalMemory();

    /** Whether they use more than this, apart from what the kernel can drop. It answers at once. */
    boolean usesMoreMemoryThan(long bytes);

    /** Kills and removes every guest that is left. */
    @Override
    void close();
}
