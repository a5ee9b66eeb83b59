package dev.belljar.store.disk;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/** What lies where in a data directory, and who may be in it: any number of users, or one restore. */
public record DataDirectory(Path path) {
    public static final String DATABASE = "belljar.db";
    public static final String LOG = DATABASE + "-wal";
    public static final String BLOBS = "blobs";
    public static final String INCOMING = "incoming";
    public static final String CACHE = "cache";
    static final String LOCKS = "locks";
    static final String RESERVE = "reserve";

    /** Says where `belljar migrate` has moved the database. */
    public static final String MOVED = "moved";

    /** What a store keeps. */
    public static final List<String> STATE =
            List.of(DATABASE, LOG, DATABASE + "-shm", DATABASE + "-journal", BLOBS, INCOMING);

    // Above the readers' slots, and below the named locks.
    private static final long USE = 1L << 32;
    private static final long FINISHING = USE + 1;
    private static final long RESERVING = USE + 2;

    private static final Duration PATIENCE = Duration.ofSeconds(1);
    private static final Duration FINISHING_PATIENCE = Duration.ofSeconds(60);
    private static final int SHA256_DIGITS = 64;

    public static boolean isSha256(String text) {
        for (int at = 0; at < text.length(); at++) {
            if (!HexFormat.isHexDigit(text.charAt(at)) || Character.isUpperCase(text.charAt(at))) {
                return false;
            }
        }
        return text.length() == SHA256_DIGITS;
    }

    /** Where a blob lies, from the top of the directory. */
    public static String blobName(String sha256) {
        if (!isSha256(sha256)) {
            throw new BelljarException(
                    ErrorCode.INTERNAL,
                    "The database has " + Text.quote(sha256) + " in place of a hash. Run `belljar fsck`.");
        }
        return BLOBS + "/" + sha256.substring(0, 2) + "/" + sha256;
    }

    public Path database() {
        return path.resolve(DATABASE);
    }

    public Path blob(String sha256) {
        return path.resolve(blobName(sha256));
    }

    /** Refuses all but a regular file: to open a FIFO would wait for ever. */
    public InputStream openBlob(String sha256) throws IOException {
        if (!Files.readAttributes(blob(sha256), BasicFileAttributes.class).isRegularFile()) {
            throw new IOException("it is not a regular file");
        }
        return Files.newInputStream(blob(sha256));
    }

    /** Whether it has a SQLite database that has not been moved to PostgreSQL. */
    public boolean hasOwnState() {
        return hasState() && !Disk.isTaken(path.resolve(MOVED));
    }

    /** Where its database has been moved, for people. */
    public Optional<String> movedTo() throws IOException {
        var note = path.resolve(MOVED);
        return Disk.isTaken(note)
                ? Optional.of(Text.visible(Files.readString(note).strip()))
                : Optional.empty();
    }

    /** Else every chain of receipts would fork, and a backup or a check of the old state would pass for one of the new. */
    public void requireNotMoved() throws IOException {
        var place = movedTo();
        if (place.isPresent()) {
            throw new BelljarException(
                    ErrorCode.UNAVAILABLE,
                    "The state of " + path + " has been moved to " + place.get()
                            + ". Name that with --database. docs/cluster.md says how to back it up, or to go back.");
        }
    }

    /** Whether a store was ever opened here. */
    public boolean hasState() {
        return Disk.isTaken(database()) || new DirectorySwap(path).isUnderWay();
    }

    /** Refuses a directory that has no state, so that a mistyped one is neither made nor found sound. */
    public static DataDirectory existing(Path directory) {
        var data = new DataDirectory(directory);
        if (!data.hasState()) {
            data.requireDatabaseNotLost();
            throw new BelljarException(
                    ErrorCode.NOT_FOUND,
                    "There is no Belljar data in " + Text.quote(directory.toString()) + ": " + DATABASE
                            + " is not there, or not for this user to see. Check --data.");
        }
        return data;
    }

    /** Keeps any restore away until it is closed. A restore that was killed amid its swap is finished first. */
    public HeldLock use() throws IOException {
        var locks = makeLocks();
        var held = FileLocks.await(
                () -> locks.tryShare(USE),
                Instant.now().plus(PATIENCE),
                () -> new BelljarException(
                        ErrorCode.UNAVAILABLE,
                        "The data directory " + path + " is being restored. Try again when that has ended."));
        return settled(held, locks);
    }

    /** Keeps everyone else away until it is closed. */
    public HeldLock claim() throws IOException {
        var locks = makeLocks();
        var held = settled(locks.tryLock(USE).orElseThrow(this::inUse), locks);
        if (isDatabaseOpen()) {
            held.close();
            throw inUse();
        }
        return held;
    }

    /** What root has made in another user's directory becomes that user's, or their server could not open it. */
    public void giveToOwner(Path made) throws IOException {
        var owner = Files.readAttributes(path, "unix:uid,gid");
        if (Integer.valueOf(0).equals(owner.get("uid")) || !Disk.isTaken(made)) {
            return;
        }
        try (var all = Files.walk(made)) {
            for (var paths = all.iterator(); paths.hasNext(); ) {
                var each = paths.next();
                try {
                    if (Files.getAttribute(each, "unix:uid", NOFOLLOW_LINKS).equals(0)) {
                        Files.setAttribute(each, "unix:gid", owner.get("gid"), NOFOLLOW_LINKS);
                        Files.setAttribute(each, "unix:uid", owner.get("uid"), NOFOLLOW_LINKS);
                    }
                } catch (FileSystemException e) {
                    // It has gone meanwhile, or this is not root after all.
                }
            }
        }
    }

    /** Whether its database is yet to be made. It throws if there was one. */
    public boolean isNew() {
        requireDatabaseNotLost();
        return isDatabaseBlank();
    }

    /** Call it once the database has been made. The folder is what shows later that there was one. */
    public void markUsed() {
        try {
            if (!Disk.isTaken(path.resolve(BLOBS))) {
                giveToOwner(Files.createDirectories(path.resolve(BLOBS), Disk.PRIVATE_FOLDER));
            }
        } catch (IOException e) {
            // The first content makes it, or reports why it cannot.
        }
    }

    HeldLock lockReserve() throws IOException {
        return locks().lock(
                        () -> RESERVING,
                        Instant.now().plus(FINISHING_PATIENCE),
                        () -> "The disk is full, and a prune is making room. Try again when it has ended.");
    }

    public FileLocks locks() throws IOException {
        return new FileLocks(path.toRealPath().resolve(LOCKS));
    }

    /** Beside a new database, a prune would remove all content, a backup would leave it out, and chains would fork. */
    private void requireDatabaseNotLost() {
        // In this order, so that another process's first start between the two looks is no loss.
        if (Disk.isTaken(path.resolve(BLOBS)) && isDatabaseBlank()) {
            throw new BelljarException(
                    ErrorCode.UNAVAILABLE,
                    "The data directory " + Text.quote(path.toString()) + " has lost its database: " + DATABASE
                            + " is missing or empty. Nothing was changed. If it is used with PostgreSQL, give --database."
                            + " Else put that file back, or run `belljar restore --replace BACKUP`. To start afresh,"
                            + " name another --data.");
        }
    }

    private boolean isDatabaseBlank() {
        return database().toFile().length() == 0;
    }

    private FileLocks makeLocks() throws IOException {
        Files.createDirectories(path, Disk.PRIVATE_FOLDER);
        var locks = locks();
        if (!Disk.isTaken(path.resolve(LOCKS))) {
            locks.tryShare(USE).ifPresent(HeldLock::close);
            giveToOwner(path.resolve(LOCKS));
        }
        return locks;
    }

    private HeldLock settled(HeldLock held, FileLocks locks) throws IOException {
        var swap = new DirectorySwap(path);
        try {
            if (swap.isUnderWay()) {
                try (var _ = locks.lock(
                        () -> FINISHING,
                        Instant.now().plus(FINISHING_PATIENCE),
                        () -> "Another process is finishing a restore. Try again shortly.")) {
                    var _ = swap.finish();
                }
            }
            return held;
        } catch (IOException | RuntimeException e) {
            held.close();
            throw e;
        }
    }

    /** An older Belljar, or the sqlite3 command, shows only by SQLite's own lock. */
    private boolean isDatabaseOpen() {
        try (var channel = FileChannel.open(database(), WRITE)) {
            return channel.tryLock() == null;
        } catch (IOException e) {
            return false; // It is missing, or no other process of this user could open it either.
        }
    }

    private BelljarException inUse() {
        return new BelljarException(
                ErrorCode.CONFLICT,
                "The data directory " + path + " is in use. Stop every process that has it open (belljar serve, mcp,"
                        + " backup and the like), and try again. Nothing was changed.");
    }
}
