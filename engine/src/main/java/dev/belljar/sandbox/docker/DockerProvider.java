package dev.belljar.sandbox.docker;

import dev.belljar.core.ByteSize;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.Progress;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.BackendProvider;
import java.util.Optional;

/** Brings up the Docker back end. */
public record DockerProvider(
        Optional<String> host,
        Optional<String> runtime,
        Optional<String> image,
        ByteSize totalMemory,
        Progress progress)
        implements BackendProvider {
    @Override
    public String name() {
        return "docker";
    }

    @Override
    public Backend open(Trial trial) {
        throw new NotConfiguredException(
                NotConfiguredException.Reason.UNSUPPORTED_SYSTEM, "This build has no Docker back end.", "Use native.");
    }
}
