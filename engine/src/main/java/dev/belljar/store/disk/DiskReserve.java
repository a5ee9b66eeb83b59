package dev.belljar.store.disk;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/**
 * Files that only hold space, since even to remove a row SQLite must write its log. There are several, so that they
 * hold inodes too, and so that a part can be lent.
 */
public final class DiskReserve {
    public static final int PIECES = 8;

    private static final long LARGEST_PIECE = 2 << 20;

    /** No smaller than what a file system compresses at a time. */
    private static final int CHUNK = 128 << 10;

    private final DataDirectory data;
    private final Path folder;
    private final long pieceSize;

    /** The directory must exist. */
    public DiskReserve(DataDirectory data) {
        this.data = data;
        this.folder = data.path().resolve(DataDirectory.RESERVE);
        long disk = data.path().toFile().getTotalSpace();
        // An eighth of a small disk. Some file systems do not know their size.
        this.pieceSize = disk == 0 ? LARGEST_PIECE : Math.min(LARGEST_PIECE, disk / 8 / PIECES);
    }

    public long size() {
        return PIECES * pieceSize;
    }

    public boolean exists() {
        return Disk.isTaken(folder);
    }

    /** Makes what is missing. If the disk is too full for that, it keeps what it got. */
    public void fill() throws IOException {
        if (!isWhole()) {
            try (var _ = data.lockReserve()) {
                refill();
            }
        }
    }

    /** Frees the last pieces, and takes their space again when it is closed. No other process does so meanwhile. */
    public HeldLock lend(int pieces) throws IOException {
        var lock = data.lockReserve();
        try {
            for (int number = PIECES - pieces; number < PIECES; number++) {
                Files.deleteIfExists(piece(number));
            }
        } catch (IOException e) {
            lock.close();
            throw e;
        }
        return () -> {
            try (lock) {
                refill();
            } catch (IOException e) {
                // No content is taken until the rest has been made.
            }
        };
    }

    /** Random bytes, which a file system can neither leave out nor compress. */
    public static void pad(FileChannel file, long size) throws IOException {
        byte[] noise = new byte[CHUNK];
        ThreadLocalRandom.current().nextBytes(noise);
        for (long at = file.size(); at < size; ) {
            at += file.write(ByteBuffer.wrap(noise, 0, (int) Math.min(CHUNK, size - at)), at);
        }
    }

    private boolean isWhole() {
        return IntStream.range(0, PIECES)
                .allMatch(number -> piece(number).toFile().length() >= pieceSize);
    }

    private void refill() throws IOException {
        try {
            Files.createDirectories(folder, Disk.PRIVATE_FOLDER);
            for (int number = 0; number < PIECES; number++) {
                try (var file = FileChannel.open(piece(number), Set.of(CREATE, WRITE), Disk.PRIVATE_FILE)) {
                    pad(file, pieceSize);
                }
            }
        } finally {
            data.giveToOwner(folder);
        }
    }

    private Path piece(int number) {
        return folder.resolve(Integer.toString(number));
    }
}
