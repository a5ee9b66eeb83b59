package dev.belljar.store.disk;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;

/**
 * Puts a new state in the place of a data directory's own, which is set aside. The directory may be a mount point, so
 * its entries are renamed one by one. The name of the new state's folder says how far that has got: before {@link
 * #commit} the old state is whole, and after it whoever opens the directory next finishes the work.
 */
public final class DirectorySwap {
    private static final String STAGING = "restore.tmp";
    private static final String COMMITTED = "restore.ready";
    private static final String PLACING = "restore.placing";
    private static final String OUTGOING = "restore.old";
    private static final String SET_ASIDE = "replaced-";

    private final Path data;
    private final Runnable afterEachStep;

    public DirectorySwap(Path data) {
        this(data, () -> {});
    }

    DirectorySwap(Path data, Runnable afterEachStep) {
        this.data = data;
        this.afterEachStep = afterEachStep;
    }

    /** Where the new state is put together. */
    public Path staging() {
        return data.resolve(STAGING);
    }

    /** Whether an entry of a data directory is no more than the trace of a look at it, or of a restore that failed. */
    public static boolean isLitter(String name) {
        return List.of(STAGING, DataDirectory.LOCKS, DataDirectory.RESERVE).contains(name);
    }

    /**
     * The point of no return. Call it with the directory claimed, and all files under {@link #staging} on disk.
     *
     * @return where the old state went, if there was any
     */
    public Optional<Path> commit() throws IOException {
        Files.deleteIfExists(staging().resolve(DataDirectory.LOCKS));
        for (String name : outgoing(staging())) {
            if (!device(data.resolve(name)).equals(device(staging()))) {
                throw new IOException(name + " is a mount point, and cannot be set aside");
            }
        }
        Disk.flush(staging());
        rename(staging(), data.resolve(COMMITTED));
        return finish();
    }

    public boolean isUnderWay() {
        // In this order, so that a rename between the two looks cannot hide it.
        return Disk.isTaken(data.resolve(COMMITTED)) || Disk.isTaken(data.resolve(PLACING));
    }

    Optional<Path> finish() throws IOException {
        var committed = data.resolve(COMMITTED);
        var placing = data.resolve(PLACING);
        var old = data.resolve(OUTGOING);
        if (Disk.isTaken(committed)) {
            for (String name : outgoing(committed)) {
                Files.createDirectories(old, Disk.PRIVATE_FOLDER);
                rename(data.resolve(name), old.resolve(name));
            }
            rename(committed, placing);
        }
        if (!Disk.isTaken(placing)) {
            return Optional.empty();
        }
        for (String name : names(placing)) {
            rename(placing.resolve(name), data.resolve(name));
        }
        var aside = Optional.of(old).filter(Disk::isTaken).map(_ -> freeName());
        if (aside.isPresent()) {
            rename(old, aside.get());
        }
        Files.delete(placing);
        Disk.flush(data);
        return aside;
    }

    /** Only what is Belljar's state. Images stay, and so does whatever else the operator keeps here. */
    private List<String> outgoing(Path incoming) throws IOException {
        var names = new TreeSet<>(DataDirectory.STATE);
        names.addAll(names(incoming));
        return names.stream().filter(name -> Disk.isTaken(data.resolve(name))).toList();
    }

    private Path freeName() {
        String time = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString().replaceAll("[-:]", "");
        var name = data.resolve(SET_ASIDE + time);
        for (int number = 2; Disk.isTaken(name); number++) {
            name = data.resolve(SET_ASIDE + time + "-" + number);
        }
        return name;
    }

    /** Each is on disk before the next, so that a power cut leaves what a kill would. */
    private void rename(Path from, Path to) throws IOException {
        Files.move(from, to, ATOMIC_MOVE);
        Disk.flush(List.of(to.resolveSibling(""), from.resolveSibling("")));
        afterEachStep.run();
    }

    private static Object device(Path path) throws IOException {
        return Files.isDirectory(path, NOFOLLOW_LINKS)
                ? Files.getAttribute(path, "unix:dev")
                : device(path.toAbsolutePath().resolveSibling("").toRealPath());
    }

    private static List<String> names(Path folder) throws IOException {
        try (var entries = Files.list(folder)) {
            return entries.map(entry -> String.valueOf(entry.getFileName()))
                    .sorted()
                    .toList();
        }
    }
}
