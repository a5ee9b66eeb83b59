package dev.belljar.workspace.folder;

import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectLimits;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.util.HashMap;
import java.util.Map;

/**
 * Makes a copy of a SQLite database's main file whole, as SQLite's own recovery would: it then holds all that was
 * committed, and needs no side file. The formats are those of sqlite.org/fileformat.html. SQLite itself is not used,
 * since it would write beside the user's database, and since code may have written these bytes.
 */
public final class SqliteImage {
    static final int LOG_HEADER = 32;

    private static final int WAL_MAGIC = 0x377f0682;
    private static final int FRAME_HEADER = 24;
    private static final long JOURNAL_MAGIC = 0xd9d505f920a163d7L;
    private static final int CHECKSUM_STRIDE = 200;

    private final FileChannel image;
    private final ProjectLimits limits;

    public SqliteImage(FileChannel image, ProjectLimits limits) {
        this.image = image;
        this.limits = limits;
    }

    static boolean isHotJournal(ByteBuffer header) {
        return header.limit() == LOG_HEADER && header.getLong(0) == JOURNAL_MAGIC;
    }

    /** Fewer bytes where the file ends first. */
    static ByteBuffer read(SeekableByteChannel file, long offset, int length) throws IOException {
        var bytes = ByteBuffer.allocate(length);
        file.position(offset);
        while (bytes.hasRemaining() && file.read(bytes) > 0) {}
        return bytes.flip();
    }

    /** Adds the transactions that the write-ahead log has whole. */
    public void checkpoint(SeekableByteChannel wal) throws IOException {
        var header = read(wal, 0, LOG_HEADER);
        if (header.limit() < LOG_HEADER || (header.getInt(0) & ~1) != WAL_MAGIC || !isPageSize(header.getInt(8))) {
            return;
        }
        int pageSize = header.getInt(8);
        var order = (header.getInt(0) & 1) == 1 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
        long checksum = sum(0, header.slice(0, 24).order(order));
        if (checksum != header.getLong(24)) {
            return;
        }
        var committed = new HashMap<Long, Long>();
        var open = new HashMap<Long, Long>();
        long pages = -1;
        long end = wal.size();
        for (long at = LOG_HEADER; at < end; at += FRAME_HEADER + pageSize) {
            var frame = read(wal, at, FRAME_HEADER + pageSize);
            if (frame.limit() < frame.capacity() || frame.getLong(8) != header.getLong(16)) {
                break;
            }
            checksum = sum(
                    sum(checksum, frame.slice(0, 8).order(order)),
                    frame.slice(FRAME_HEADER, pageSize).order(order));
            if (checksum != frame.getLong(16)) {
                break;
            }
            open.put(unsigned(frame, 0), at + FRAME_HEADER);
            if (unsigned(frame, 4) > 0) {
                pages = unsigned(frame, 4);
                committed.putAll(open);
                open = new HashMap<>();
            }
        }
        if (pages >= 0) {
            apply(wal, committed, pageSize, pages);
        }
    }

    /** Takes back the transaction that the rollback journal belongs to, as far as it has reached the main file. */
    public void rollBack(SeekableByteChannel journal) throws IOException {
        var first = read(journal, 0, LOG_HEADER);
        if (!isHotJournal(first) || !isPageSize(first.getInt(24)) || first.getInt(20) < LOG_HEADER) {
            return;
        }
        int pageSize = first.getInt(24);
        apply(journal, originalPages(journal, first.getInt(20), pageSize), pageSize, unsigned(first, 16));
    }

    private static Map<Long, Long> originalPages(SeekableByteChannel journal, long sectorSize, int pageSize)
            throws IOException {
        var offsets = new HashMap<Long, Long>();
        for (long at = 0; ; at = Math.ceilDiv(at, sectorSize) * sectorSize) {
            var header = read(journal, at, LOG_HEADER);
            if (!isHotJournal(header)) {
                return offsets;
            }
            at += sectorSize;
            for (long left = unsigned(header, 8); left > 0; left--, at += pageSize + 8) {
                var entry = read(journal, at, pageSize + 8);
                if (entry.limit() < entry.capacity()) {
                    return offsets;
                }
                int checksum = header.getInt(12);
                for (int sample = pageSize - CHECKSUM_STRIDE; sample > 0; sample -= CHECKSUM_STRIDE) {
                    checksum += Byte.toUnsignedInt(entry.get(4 + sample));
                }
                if (checksum != entry.getInt(4 + pageSize)) {
                    return offsets;
                }
                offsets.putIfAbsent(unsigned(entry, 0), at + 4);
            }
        }
    }

    /** @param offsets where the log has each page, by its number from 1 */
    private void apply(SeekableByteChannel log, Map<Long, Long> offsets, int pageSize, long pages) throws IOException {
        if (pages * pageSize > limits.fileSize().bytes()) {
            throw new Obstacle.Met(Obstacle.tooLarge(limits));
        }
        image.truncate(pages * pageSize);
        for (var page : offsets.entrySet()) {
            if (page.getKey() >= 1 && page.getKey() <= pages) {
                var bytes = read(log, page.getValue(), pageSize);
                while (bytes.hasRemaining()) {
                    image.write(bytes, (page.getKey() - 1) * pageSize + bytes.position());
                }
            }
        }
        if (image.size() < pages * pageSize) {
            image.write(ByteBuffer.allocate(1), pages * pageSize - 1);
        }
    }

    /** The log's running checksum, with its two words as they are stored. */
    private static long sum(long before, ByteBuffer words) {
        int first = (int) (before >>> 32);
        int second = (int) before;
        while (words.hasRemaining()) {
            first += words.getInt() + second;
            second += words.getInt() + first;
        }
        return ((long) first << 32) | Integer.toUnsignedLong(second);
    }

    private static boolean isPageSize(int size) {
        return size >= 512 && size <= 65536 && Integer.bitCount(size) == 1;
    }

    private static long unsigned(ByteBuffer bytes, int at) {
        return Integer.toUnsignedLong(bytes.getInt(at));
    }
}
