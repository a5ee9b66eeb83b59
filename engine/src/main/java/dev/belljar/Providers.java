package dev.belljar;

import dev.belljar.config.Options;
import dev.belljar.config.ReceiptOptions;
import dev.belljar.config.Settings;
import dev.belljar.config.TestgenOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.Progress;
import dev.belljar.image.ImageName;
import dev.belljar.image.LocalImages;
import dev.belljar.sandbox.BackendProvider;
import dev.belljar.sandbox.docker.BuiltReference;
import dev.belljar.sandbox.docker.DockerProvider;
import dev.belljar.sandbox.linux.NativeProvider;
import dev.belljar.sandbox.linux.RootFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Which back ends the settings allow, in order of preference. */
final class Providers {
    private Providers() {}

    static List<BackendProvider> candidates(Settings settings, Budget budget, Progress progress) {
        var choice = settings.get(Options.BACKEND);
        var localImages = new LocalImages(settings.get(Options.DATA));
        var image = settings.find(Options.IMAGE).map(name -> ImageName.parse(name, localImages::has));
        var named = image.orElse(null);
        // Falling back to native would drop the stronger wall that the runtime was named for.
        boolean runtimeNamed = settings.find(Options.DOCKER_RUNTIME).isPresent();
        // Only the host image can show them, and no other may stand in for it in silence.
        boolean interpreterNamed = namesAnInterpreter(settings);
        boolean fitsNative = switch (named) {
            case null -> true;
            case ImageName.Host _ -> true;
            case ImageName.Folder _, ImageName.Built _ -> !interpreterNamed;
            // It may yet be built, and a server then recovers without a restart.
            case ImageName.Oci(var reference) -> !interpreterNamed && ImageName.isBuiltName(reference);
        };
        boolean fitsDocker =
                !interpreterNamed && !(named instanceof ImageName.Host) && !(named instanceof ImageName.Folder);

        var candidates = new ArrayList<BackendProvider>();
        if (choice != Options.BackendChoice.DOCKER && fitsNative && !runtimeNamed) {
            candidates.add(new NativeProvider(
                    () -> interpreterNamed ? Optional.empty() : rootFolder(image, localImages),
                    settings.find(Options.PYTHON),
                    settings.find(Options.NODE),
                    secrets(settings),
                    settings.find(ReceiptOptions.SIGNING_KEY),
                    settings.get(Options.FORK),
                    settings.find(Options.SANDBOX_UID),
                    budget.totalMemory()));
        }
        if (choice != Options.BackendChoice.NATIVE && fitsDocker) {
            candidates.add(new DockerProvider(
                    settings.find(Options.DOCKER_HOST),
                    settings.find(Options.DOCKER_RUNTIME),
                    named instanceof ImageName.Built(var name)
                            ? Optional.of(BuiltReference.of(name))
                            : settings.find(Options.IMAGE),
                    budget.totalMemory(),
                    progress));
        }
        if (candidates.isEmpty()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "No back end fits these settings. --image host and root folders need --backend native; an OCI"
                            + " reference and --docker-runtime need --backend docker; --python and --node need --image host.");
        }
        // A name that is not built here is most likely the engine's, whose reason for refusing it then comes first.
        return List.copyOf(named instanceof ImageName.Oci ? candidates.reversed() : candidates);
    }

    static boolean namesAnInterpreter(Settings settings) {
        return settings.find(Options.PYTHON).isPresent()
                || settings.find(Options.NODE).isPresent();
    }

    /** A secret that is missing would be made, as a folder, so the model's key counts only if it is there. */
    private static List<Path> secrets(Settings settings) {
        return Stream.of(
                        settings.find(Options.DATA),
                        settings.find(Options.CONFIG),
                        settings.find(TestgenOptions.MODEL_KEY_FILE).filter(Files::exists),
                        // Code gets a folder only through its project, which keeps back .env and other accounts.
                        settings.find(Options.PROJECT)
                                .filter(folder -> Files.exists(folder) && !holdsAnInterpreter(folder, settings)))
                .flatMap(Optional::stream)
                .toList();
    }

    private static boolean holdsAnInterpreter(Path folder, Settings settings) {
        return Stream.of(Options.PYTHON, Options.NODE)
                .flatMap(interpreter -> settings.find(interpreter).stream())
                .anyMatch(path -> path.startsWith(folder));
    }

    /** Empty for the host image. */
    private static Optional<RootFolder> rootFolder(Optional<ImageName> image, LocalImages localImages) {
        var usual = localImages.has(ImageName.TOOLBOX) ? new ImageName.Built(ImageName.TOOLBOX) : new ImageName.Host();
        return switch (image.orElse(usual)) {
            case ImageName.Host _ -> Optional.empty();
            case ImageName.Folder(var root) -> Optional.of(kept(root.toString(), root));
            case ImageName.Built(var name) -> Optional.of(built(name, localImages));
            case ImageName.Oci(var name) -> Optional.of(built(name, localImages));
        };
    }

    private static RootFolder built(String name, LocalImages localImages) {
        if (!localImages.has(name)) {
            throw new NotConfiguredException(
                    NotConfiguredException.Reason.IMAGE_UNAVAILABLE,
                    "No image named " + name + " has been built in this data directory.",
                    "Run `belljar image build " + name + (name.equals(ImageName.TOOLBOX) ? "" : " --pip PACKAGE")
                            + "`, or name one that `belljar image ls` shows.");
        }
        return kept(name, localImages.root(name));
    }

    private static RootFolder kept(String name, Path root) {
        try {
            var real = Files.isDirectory(root) ? LocalImages.keep(root) : root;
            return new RootFolder(name, real, () -> LocalImages.digest(real));
        } catch (IOException e) {
            throw new NotConfiguredException(
                    NotConfiguredException.Reason.IMAGE_UNAVAILABLE,
                    "The image cannot be read: " + e + ".",
                    "Check its path and its permissions.");
        }
    }
}
