package dev.belljar;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Progress;
import dev.belljar.image.ImageName;
import dev.belljar.sandbox.BackendProvider;
import dev.belljar.sandbox.docker.DockerProvider;
import dev.belljar.sandbox.linux.NativeProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Which back ends the settings allow, in order of preference. */
final class Providers {
    private Providers() {}

    static List<BackendProvider> candidates(Settings settings, Budget budget, Progress progress) {
        var choice = settings.get(Options.BACKEND);
        var image = settings.find(Options.IMAGE).map(ImageName::parse);
        boolean oci = image.orElse(null) instanceof ImageName.Oci;
        // Falling back to native would drop the stronger wall that the runtime was named for.
        boolean runtimeNamed = settings.find(Options.DOCKER_RUNTIME).isPresent();
        var rootFolder = image.flatMap(
                name -> name instanceof ImageName.Folder(var root) ? Optional.of(root) : Optional.empty());
        // Only the host image can show them, and no other may stand in for it in silence.
        boolean interpreterNamed = settings.find(Options.PYTHON)
                .or(() -> settings.find(Options.NODE))
                .isPresent();

        var candidates = new ArrayList<BackendProvider>();
        if (choice != Options.BackendChoice.DOCKER
                && !oci
                && !runtimeNamed
                && !(interpreterNamed && rootFolder.isPresent())) {
            candidates.add(new NativeProvider(
                    rootFolder,
                    settings.find(Options.PYTHON),
                    settings.find(Options.NODE),
                    Stream.concat(settings.find(Options.DATA).stream(), settings.find(Options.CONFIG).stream())
                            .toList(),
                    settings.get(Options.FORK),
                    settings.find(Options.SANDBOX_UID),
                    budget.totalMemory()));
        }
        if (choice != Options.BackendChoice.NATIVE && (oci || image.isEmpty()) && !interpreterNamed) {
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
                            + " reference and --docker-runtime need --backend docker; --python and --node need --image host.");
        }
        return List.copyOf(candidates);
    }
}
