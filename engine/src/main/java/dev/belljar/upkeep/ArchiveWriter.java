package dev.belljar.upkeep;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.belljar.core.Json;
import dev.belljar.store.disk.Disk;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipEncodingHelper;

/** Writes an {@link Archive}. It writes to a file and not a stream, so it can take back an entry that proves damaged. */
final class ArchiveWriter implements AutoCloseable {
    private static final int PRIVATE_MODE = 0100600;

    private final Copier copier = new Copier();
    private final long startedAt = System.currentTimeMillis();
    private final FileChannel channel;
    private final OutputStream out;
    private final Path sumsFile;
    private final OutputStream sums;
    private long length;

    /** The list of hashes waits in a second file beside it, since it may not fit in memory. */
    ArchiveWriter(Path file) throws IOException {
        sumsFile = file.resolveSibling(file.getFileName() + ".sums");
        channel = FileChannel.open(file, Set.of(CREATE_NEW, WRITE), Disk.PRIVATE_FILE);
        out = new BufferedOutputStream(Channels.newOutputStream(channel), 1 << 16);
        try {
            sums = new BufferedOutputStream(Files.newOutputStream(sumsFile, CREATE_NEW));
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    void begin(Archive.Header header) throws IOException {
        byte[] json = Json.bytes(header);
        writeHeader(Archive.HEADER, json.length);
        endEntry(Archive.HEADER, json.length, copier.copy(new ByteArrayInputStream(json), json.length, out));
    }

    /**
     * Adds a file, and returns its size.
     *
     * @throws Copier.Unreadable if it cannot be read or has another hash; the archive is then as it was
     */
    long add(String name, Path file, Optional<String> sha256) throws IOException {
        long size = Copier.size(file);
        try {
            writeHeader(name, size);
            String found = copier.copy(file, size, out);
            if (!sha256.orElse(found).equals(found)) {
                throw new Copier.Unreadable(Contents.ALTERED);
            }
            endEntry(name, size, found);
            return size;
        } catch (Copier.Unreadable e) {
            out.flush();
            channel.truncate(length);
            throw e;
        }
    }

    /** Returns the archive's size, once all of it is on disk. */
    long finish() throws IOException {
        sums.close();
        long size = Files.size(sumsFile);
        writeHeader(Archive.SUMS, size);
        Files.copy(sumsFile, out);
        out.write(new byte[Archive.padding(size) + 2 * Archive.BLOCK]);
        out.flush();
        channel.force(true);
        return channel.size();
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            sums.close();
        }
    }

    private void writeHeader(String name, long size) throws IOException {
        var entry = new TarArchiveEntry(name);
        entry.setSize(size);
        entry.setMode(PRIVATE_MODE);
        entry.setModTime(startedAt);
        byte[] header = new byte[Archive.BLOCK];
        // A size of 8 GiB or more is written in binary, as GNU tar does.
        entry.writeEntryHeader(header, ZipEncodingHelper.getZipEncoding(US_ASCII), true);
        out.write(header);
    }

    private void endEntry(String name, long size, String sha256) throws IOException {
        out.write(new byte[Archive.padding(size)]);
        sums.write(Archive.sumLine(sha256, name));
        length += Archive.BLOCK + size + Archive.padding(size);
    }
}
