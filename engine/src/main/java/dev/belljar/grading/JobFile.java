package dev.belljar.grading;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.store.disk.Disk;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of a batch, on disk, where they may still be arriving. So a sender never waits for the grading, which may in
 * turn be waiting for that sender to read, and a line's length is known before any of it is held in memory.
 */
public final class JobFile implements AutoCloseable {
    private static final int CHUNK = 32 << 10;

    private final FileChannel channel;
    private final ByteSize limit;
    private long size;
    private boolean ended;
    private @Nullable BelljarException failure;

    private JobFile(FileChannel channel, ByteSize limit) {
        this.channel = channel;
        this.limit = limit;
    }

    /** A regular file, as far as it goes now. */
    public static JobFile of(Path file) throws IOException {
        var size = new ByteSize(Files.size(file));
        var whole = new JobFile(FileChannel.open(file), size);
        whole.grow(size.bytes());
        whole.end(null);
        return whole;
    }

    /** An empty one to {@link #fill}. It has no name from the moment it is open, so not even a crash leaves it behind. */
    static JobFile in(Path folder, ByteSize limit) {
        try {
            Files.createDirectories(folder, Disk.PRIVATE_FOLDER);
            var file = folder.resolve("batch-" + UUID.randomUUID());
            var options = Set.of(CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
            return new JobFile(FileChannel.open(file, options, Disk.PRIVATE_FILE), limit);
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }

    /** Copies the stream in, on this thread. If that fails, the reader learns of it after the last whole line. */
    public void fill(InputStream source, Cancellation cancellation) {
        byte[] chunk = new byte[CHUNK];
        var outcome = cutShort("it was cancelled");
        try {
            for (long total = 0; !cancellation.isCancelled(); ) {
                int count = source.read(chunk);
                if (count < 0) {
                    outcome = null;
                    break;
                }
                total += count;
                if (total > limit.bytes()) {
                    throw tooLarge(limit);
                }
                append(ByteBuffer.wrap(chunk, 0, count));
            }
        } catch (IOException e) {
            outcome = cutShort(Text.reason(e));
        } catch (BelljarException e) {
            outcome = e;
        } finally {
            end(outcome);
        }
    }

    public static BelljarException tooLarge(ByteSize limit) {
        return new BelljarException(
                ErrorCode.TOO_LARGE, "The batch is over " + limit + ", which --max-batch-size sets. Split it.");
    }

    /** Waits until there are bytes at the position, and returns how many it read: -1 at the end. */
    int read(long position, ByteBuffer into) {
        long available = awaitPast(position);
        if (available <= 0) {
            return -1;
        }
        try {
            int count = channel.read(into.slice().limit((int) Math.min(into.remaining(), available)), position);
            if (count < 0) {
                throw cutShort("the file has become shorter");
            }
            into.position(into.position() + count);
            return count;
        } catch (IOException e) {
            throw cutShort(Text.reason(e));
        }
    }

    /** Ends a reader's wait for more. */
    void abandon() {
        end(cutShort("it was cancelled"));
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    private void append(ByteBuffer bytes) {
        try {
            while (bytes.hasRemaining()) {
                grow(channel.write(bytes));
            }
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }

    private synchronized void grow(long count) {
        size += count;
        notifyAll();
    }

    private synchronized void end(@Nullable BelljarException cause) {
        if (!ended) {
            ended = true;
            failure = cause;
            notifyAll();
        }
    }

    private synchronized long awaitPast(long position) {
        try {
            while (size <= position && !ended) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            abandon();
        }
        if (size <= position && failure != null) {
            throw failure;
        }
        return size - position;
    }

    private static BelljarException cutShort(String why) {
        return new BelljarException(ErrorCode.INVALID_ARGUMENT, "The batch could not be read to its end: " + why + ".");
    }
}
