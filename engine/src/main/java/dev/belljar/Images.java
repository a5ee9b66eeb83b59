package dev.belljar;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.Progress;
import dev.belljar.image.BuildPlan;
import dev.belljar.image.BuiltImage;
import dev.belljar.image.DockerArchive;
import dev.belljar.image.Extras;
import dev.belljar.image.ImageName;
import dev.belljar.image.ImageStore;
import dev.belljar.image.LocalImages;
import dev.belljar.image.Network;
import dev.belljar.image.Recipe;
import dev.belljar.image.docker.DockerImages;
import dev.belljar.sandbox.docker.BuiltReference;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** The toolbox and the images on top of it, on the back ends that the settings allow. */
public final class Images {
    private final Settings settings;
    private final Recipe recipe;
    private final Progress progress;
    private final LocalImages localImages;

    public Images(Settings settings, Progress progress) {
        this(settings, Recipe.toolbox(), progress);
    }

    Images(Settings settings, Recipe recipe, Progress progress) {
        this.settings = settings;
        this.recipe = recipe;
        this.progress = progress;
        this.localImages = new LocalImages(settings.get(Options.DATA));
    }

    /** Builds the toolbox, or an image with the extras that it had and these. Interrupting the thread ends the build. */
    public BuiltImage build(String name, Extras extras, Network network) throws InterruptedException {
        if (!ImageName.isBuiltName(name)) {
            throw invalid("An image cannot be named \"" + name + "\". Use up to 64 lower-case letters and digits, with"
                    + " single dots, dashes or underscores between them; host is reserved.");
        }
        boolean toolbox = name.equals(ImageName.TOOLBOX);
        if (toolbox && !extras.equals(Extras.NONE)) {
            throw invalid("The name toolbox is reserved for the image as it ships. Add packages under a name of your"
                    + " own, as in `belljar image build mine " + extras.flags().getFirst() + "`.");
        }
        try (var store = storeForBuilding();
                var _ = localImages.awaitTurn(progress)) {
            var all = toolbox
                    ? extras
                    : store.find(name)
                            .map(BuiltImage::extras)
                            .orElse(Extras.NONE)
                            .plus(extras);
            if (!toolbox) {
                if (all.equals(Extras.NONE)) {
                    throw invalid("Name what " + name + " adds to the toolbox, with --apt, --pip or --npm.");
                }
                requireToolbox(store, network);
            }
            return build(store, name, all, network);
        } catch (IOException e) {
            throw notBuilt(name, e);
        }
    }

    /** Builds the toolbox if runs would use it and it is not there yet. */
    public void setUp() throws InterruptedException {
        if (settings.find(Options.IMAGE).orElse(ImageName.TOOLBOX).equals(ImageName.TOOLBOX)
                && !Providers.namesAnInterpreter(settings)) {
            try (var store = storeForBuilding();
                    var _ = localImages.awaitTurn(progress)) {
                requireToolbox(store, Network.ofThisProcess());
            } catch (IOException e) {
                throw notBuilt(ImageName.TOOLBOX, e);
            }
        }
    }

    public List<BuiltImage> list() {
        var images = new ArrayList<BuiltImage>();
        onEachStore("The images cannot be listed", store -> images.addAll(store.list()));
        return images;
    }

    boolean has(String name) {
        return ImageName.isBuiltName(name)
                && list().stream().anyMatch(image -> image.name().equals(name));
    }

    public Path path(String name) {
        if (!localImages.has(name)) {
            throw new BelljarException(
                    ErrorCode.NOT_FOUND,
                    "No root folder named " + name + " has been built in this data directory. See `belljar image ls`.");
        }
        return localImages.root(name);
    }

    /** Loads a native image into the Docker engine, and returns its reference there. */
    public String export(String name) {
        var root = path(name);
        try (var engine = docker()) {
            progress.report("Loading " + name + " into the Docker engine. That can take a few minutes.");
            try (var archive = DockerArchive.open(localImages.find(name).orElseThrow(), LocalImages.keep(root))) {
                engine.load(name, archive);
            }
            return BuiltReference.of(name);
        } catch (IOException e) {
            throw failed("The image " + name + " was not exported", e);
        }
    }

    /** Writes a native image as an archive for {@code docker load}. The file appears whole or not at all. */
    public void export(String name, Path file) {
        var root = path(name);
        if (Files.exists(file) && !Files.isRegularFile(file)) {
            throw invalid("--output must name a regular file, and " + file + " is none.");
        }
        var partial = file.resolveSibling(".belljar-" + UUID.randomUUID() + ".partial");
        partial.toFile().deleteOnExit();
        progress.report("Writing " + name + " to " + file);
        try (var out = Files.newOutputStream(partial);
                var archive = DockerArchive.open(localImages.find(name).orElseThrow(), LocalImages.keep(root))) {
            archive.transferTo(out);
            Files.move(partial, file, ATOMIC_MOVE);
        } catch (IOException e) {
            throw failed("The image " + name + " was not written to " + file, e);
        }
    }

    public void remove(String name) {
        var removed = new ArrayList<Boolean>();
        onEachStore("The image " + name + " was not removed", store -> removed.add(store.remove(name)));
        if (!removed.contains(true)) {
            throw new BelljarException(
                    ErrorCode.NOT_FOUND, "There is no image named " + name + ". See `belljar image ls`.");
        }
    }

    private void requireToolbox(ImageStore store, Network network) throws IOException, InterruptedException {
        if (store.find(ImageName.TOOLBOX).isEmpty()) {
            build(store, ImageName.TOOLBOX, Extras.NONE, network);
        }
    }

    private BuiltImage build(ImageStore store, String name, Extras extras, Network network)
            throws IOException, InterruptedException {
        progress.report("Building " + name + (store instanceof LocalImages ? "" : " through Docker"));
        return store.build(new BuildPlan(name, recipe, extras, network), progress);
    }

    /** That of the back end which runs would take. */
    private ImageStore storeForBuilding() throws IOException, InterruptedException {
        var choice = settings.get(Options.BACKEND);
        if (choice == Options.BackendChoice.DOCKER
                || settings.find(Options.DOCKER_RUNTIME).isPresent()) {
            return docker();
        }
        try {
            LocalImages.proveAbleToBuild();
            return localImages;
        } catch (IOException e) {
            String why = "A build without Docker needs bubblewrap and user namespaces (see `belljar doctor`), and a"
                    + " trial failed: " + e.getMessage();
            if (choice == Options.BackendChoice.NATIVE) {
                throw new BelljarException(ErrorCode.UNAVAILABLE, why, e);
            }
            try {
                return docker();
            } catch (NotConfiguredException noDocker) {
                throw new NotConfiguredException(
                        noDocker.reason(), why + "\n" + noDocker.detail(), noDocker.remediation());
            }
        }
    }

    private interface StoreAction {
        void apply(ImageStore store) throws IOException;
    }

    private void onEachStore(String failure, StoreAction action) {
        var choice = settings.get(Options.BACKEND);
        try {
            if (choice != Options.BackendChoice.DOCKER) {
                action.apply(localImages);
            }
            var engine = switch (choice) {
                case NATIVE -> Optional.<DockerImages>empty();
                case DOCKER -> Optional.of(docker());
                case AUTO -> dockerIfAny();
            };
            if (engine.isPresent()) {
                try (var store = engine.get()) {
                    action.apply(store);
                }
            }
        } catch (IOException e) {
            throw failed(failure, e);
        }
    }

    private Optional<DockerImages> dockerIfAny() {
        try {
            return Optional.of(docker());
        } catch (NotConfiguredException e) {
            return Optional.empty();
        }
    }

    private DockerImages docker() {
        return DockerImages.connect(settings.find(Options.DOCKER_HOST));
    }

    private static BelljarException invalid(String message) {
        return new BelljarException(ErrorCode.INVALID_ARGUMENT, message);
    }

    private static BelljarException notBuilt(String name, IOException cause) {
        return failed("The build of " + name + " failed, and replaced no image", cause);
    }

    /** The message of a file system's exception is often just the path, and its class the cause. */
    private static BelljarException failed(String what, IOException cause) {
        String why = cause instanceof FileSystemException ? cause.toString() : cause.getMessage();
        return new BelljarException(ErrorCode.UNAVAILABLE, what + ": " + why, cause);
    }
}
