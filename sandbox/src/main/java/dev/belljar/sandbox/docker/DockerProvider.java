package dev.belljar.sandbox.docker;

import dev.belljar.core.ByteSize;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.core.Progress;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.BackendProvider;
import java.io.IOException;
import java.util.Optional;

/** Brings up the Docker back end: finds the engine, sweeps it, pulls the image if need be, and makes a trial run. */
public record DockerProvider(
        Optional<String> host,
        Optional<String> runtime,
        Optional<String> image,
        ByteSize totalMemory,
        Progress progress)
        implements BackendProvider {
    private static final String TOOLBOX = "toolbox";
    private static final String DEFAULT_IMAGE = "nikolaik/python-nodejs:python3.12-nodejs22-slim";

    @Override
    public String name() {
        return "docker";
    }

    @Override
    public Backend open(Trial trial) {
        var engine = Discovery.ofThisProcess().connect(host);
        String reference = image.orElse(DEFAULT_IMAGE);
        Runnable undo = engine::close;
        try {
            var capabilities = new EngineCapabilities(engine, engine.get("/info"), runtime);
            capabilities.requireRuntime();
            String built = BuiltReference.of(image.orElse(TOOLBOX));
            if (image.equals(Optional.of(TOOLBOX)) || isThere(engine, built)) {
                reference = built;
            }
            var backend = new DockerBackend(capabilities, new Image(engine, reference, progress), totalMemory);
            undo = backend::close;
            backend.sweep();
            trial.run(backend);
            undo = () -> {};
            return backend;
        } catch (IOException e) {
            throw new NotConfiguredException(
                    Reason.TRIAL_RUN_FAILED,
                    "The Docker engine at " + engine.address() + " answers, but a trial run failed: " + e.getMessage(),
                    "Check that `docker run --rm --user 65534 --entrypoint python3 " + reference
                            + " -V` works, and read the engine's log.");
        } finally {
            undo.run();
        }
    }

    private static boolean isThere(Engine engine, String built) throws IOException {
        return BuiltReference.nameIn(built).isPresent()
                && engine.inspectImage(built).isPresent();
    }
}
