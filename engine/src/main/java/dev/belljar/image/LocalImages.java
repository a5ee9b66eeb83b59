package dev.belljar.image;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.SYNC;

import dev.belljar.core.Json;
import dev.belljar.core.Progress;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The native images of one data directory. Each build has a folder under images/.builds that never changes once it is
 * whole, and images/NAME is a link to one. A build's folder stays while a link names it or a process uses it.
 */
public final class LocalImages implements ImageStore {
    private static final Logger LOG = LoggerFactory.getLogger(LocalImages.class);
    private static final String ROOT = "root";
    private static final String MANIFEST = "image.json";
    private static final String IN_USE = "in-use";
    private static final Duration PAUSE = Duration.ofMillis(500);

    private record Manifest(String digest, long size, long builtAt, Extras extras) {}

    private final Path folder;
    private final Path builds;

    public LocalImages(Path data) {
        this.folder = data.toAbsolutePath().resolve("images");
        this.builds = folder.resolve(".builds");
    }

    /** Throws with the reason if this machine cannot build without Docker. */
    public static void proveAbleToBuild() throws IOException, InterruptedException {
        FakeRoot.prove();
    }

    /** Returns the real path of a root folder. If it is a built one, it is kept until this process ends. */
    public static Path keep(Path root) throws IOException {
        while (true) {
            var real = root.toRealPath();
            var inUse = real.resolveSibling(IN_USE);
            try {
                boolean built = Files.exists(inUse);
                // A sweep takes the manifest first, and only from a build that its name has left.
                if (!built || (BuildLocks.share(inUse) && Files.exists(real.resolveSibling(MANIFEST)))) {
                    return real;
                }
            } catch (NoSuchFileException e) {
                LOG.debug("The image {} was removed as it was opened", real, e);
            }
            if (root.toRealPath().equals(real)) {
                throw new IOException(root + " is being removed");
            }
        }
    }

    /** The digest that a root folder was given when it was built. A folder that Belljar did not build has none. */
    public static Optional<String> digest(Path realRoot) {
        if (!realRoot.endsWith(ROOT) || !Files.exists(realRoot.resolveSibling(IN_USE))) {
            return Optional.empty();
        }
        try {
            return Optional.ofNullable(manifest(realRoot).digest());
        } catch (IOException e) {
            LOG.warn("The image's manifest cannot be read, so receipts name no digest", e);
            return Optional.empty();
        }
    }

    private static Manifest manifest(Path root) throws IOException {
        return Json.MAPPER.readValue(Files.readAllBytes(root.resolveSibling(MANIFEST)), Manifest.class);
    }

    public boolean has(String name) {
        return ImageName.isBuiltName(name) && Files.isDirectory(root(name));
    }

    /** A path that leads to the newest build, now and after a rebuild. */
    public Path root(String name) {
        return folder.resolve(name).resolve(ROOT);
    }

    @Override
    public List<BuiltImage> list() throws IOException {
        var images = new ArrayList<BuiltImage>();
        for (var link : children(folder)) {
            find(link.getFileName().toString()).ifPresent(images::add);
        }
        return images;
    }

    @Override
    public Optional<BuiltImage> find(String name) throws IOException {
        if (!has(name)) {
            return Optional.empty();
        }
        var manifest = manifest(root(name));
        return Optional.of(new BuiltImage(
                name,
                "native",
                manifest.digest(),
                manifest.size(),
                Instant.ofEpochSecond(manifest.builtAt()),
                manifest.extras()));
    }

    /** Waits until no other build runs on this data directory. Hold it around {@link #build}. */
    public Closeable awaitTurn(Progress progress) throws IOException, InterruptedException {
        var turn = tryTurn();
        if (turn.isEmpty()) {
            progress.report("Waiting for another image build");
        }
        while (turn.isEmpty()) {
            Thread.sleep(PAUSE);
            turn = tryTurn();
        }
        return turn.get();
    }

    @Override
    public BuiltImage build(BuildPlan plan, Progress progress) throws IOException, InterruptedException {
        sweep();
        try {
            var build = Files.createTempDirectory(builds.toRealPath(), plan.name() + "-");
            var scratch = Files.createDirectory(build.resolve("scratch"));
            var builder = new RootBuilder(plan, build.resolve(ROOT), scratch, progress);
            if (plan.startsFromToolbox()) {
                builder.from(root(ImageName.TOOLBOX).toRealPath());
            } else {
                builder.fromDebian();
            }
            Trees.delete(scratch);
            progress.report("Computing the digest");
            publish(plan, build);
            return find(plan.name()).orElseThrow(() -> new IOException("it was removed as it was built"));
        } finally {
            sweep();
        }
    }

    @Override
    public boolean remove(String name) throws IOException {
        if (!Files.isDirectory(folder)) {
            return false;
        }
        boolean removed = ImageName.isBuiltName(name) && Files.deleteIfExists(folder.resolve(name));
        // A build that has the turn sweeps when it ends.
        var turn = tryTurn();
        if (turn.isPresent()) {
            try (var _ = turn.get()) {
                sweep();
            }
        }
        return removed;
    }

    private void publish(BuildPlan plan, Path build) throws IOException {
        var measure = Trees.measure(build.resolve(ROOT));
        var manifest =
                new Manifest(measure.digest(), measure.size(), Instant.now().getEpochSecond(), plan.extras());
        Files.write(build.resolve(IN_USE), new byte[0], CREATE_NEW, SYNC);
        Files.write(build.resolve(MANIFEST), Json.bytes(manifest), CREATE_NEW, SYNC);
        var link = Files.createSymbolicLink(
                build.resolve("link"), builds.getFileName().resolve(build.getFileName()));
        Files.move(link, folder.resolve(plan.name()), ATOMIC_MOVE);
        // Before the sweep takes the build that the name had.
        try (var names = FileChannel.open(folder)) {
            names.force(true);
        }
    }

    private Optional<Closeable> tryTurn() throws IOException {
        Files.createDirectories(
                builds, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        return BuildLocks.tryExclusive(folder.toRealPath().resolve(".lock"));
    }

    /** Removes the builds that were replaced, removed or never finished. Only for the holder of the turn. */
    private void sweep() throws IOException {
        var named = new HashSet<Path>();
        for (var link : children(folder)) {
            if (Files.exists(link)) {
                named.add(link.toRealPath());
            }
        }
        for (var build : children(builds.toRealPath())) {
            try {
                if (!named.contains(build)) {
                    removeUnlessInUse(build);
                }
            } catch (IOException e) {
                LOG.warn("The unused image {} could not be removed: {}", build, e.toString());
            }
        }
    }

    private static void removeUnlessInUse(Path build) throws IOException {
        var unused = BuildLocks.tryExclusive(build.resolve(IN_USE));
        if (unused.isPresent()) {
            try (var _ = unused.get()) {
                Files.deleteIfExists(build.resolve(MANIFEST));
                Trees.delete(build);
            }
        }
    }

    private static List<Path> children(Path parent) throws IOException {
        if (!Files.isDirectory(parent)) {
            return List.of();
        }
        try (var listing = Files.list(parent)) {
            return listing.sorted().toList();
        }
    }
}
