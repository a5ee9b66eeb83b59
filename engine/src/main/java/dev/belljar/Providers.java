package dev.belljar;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Progress;
import dev.belljar.image.ImageName;
import dev.belljar.sandbox.BackendProvider;
import dev.belljar.sandbox.docker.DockerProvider;
import java.util.ArrayList;
import java.util.List;

/** Which back ends the settings allow, in order of preference. */
final class Providers {
    private Providers() {}

    static List<BackendProvider> candidates(Settings settings, Budget budget, Progress progress) {
        var choice = settings.get(Options.BACKEND);
        var image = settings.find(Options.IMAGE).map(ImageName::parse);
        boolean oci = image.orElse(null) instanceof ImageName.Oci;
        // Falling back to native would drop the stronger wall that the runtime was named for.
        boolean runtimeNamed = settings.find(Options.DOCKER_RUNTIME).isPresent();

        var candidates = new ArrayList<BackendProvider>();
        if (choice != Options.BackendChoice.DOCKER && !oci && !runtimeNamed) {
            // NATIVE
        }
        if (choice != Options.BackendChoice.NATIVE && (oci || image.isEmpty())) {
            candidates.add(new DockerProvider(
                    settings.find(Options.DOCKER_HOST),
                    settings.find(Options.DOCKER_RUNTIME),
                    settings.find(Options.IMAGE),
                    budget.totalMemory(),
                    progress));
        }
        if (candidates.isEmpty()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "No back end fits these settings. --image host and root folders need --backend native; an OCI"
                            + " reference and --docker-runtime need --backend docker.");
        }
        return List.copyOf(candidates);
    }
}
