package dev.belljar.upkeep;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.belljar.attest.Receipts;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Sha256;
import dev.belljar.core.Text;
import dev.belljar.store.DatabaseFile;
import dev.belljar.store.disk.DataDirectory;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.compress.archivers.zip.ZipEncodingHelper;
import org.apache.commons.io.input.BoundedInputStream;

/**
 * Reads an {@link Archive}, and believes none of it. It takes only regular files of the few names that a backup has, so
 * no path, link or extended header is ever acted on. A fault of the archive is a {@link BelljarException}; an
 * IOException comes from where its content is copied to.
 */
final class ArchiveReader implements AutoCloseable {
    private static final int MOST_PADDING = 1 << 20;

    /**
     * A file of a data directory.
     *
     * @param blob its hash, if it is a blob
     */
    record Entry(String name, long size, Optional<String> blob) {}

    /** It is a backup, but not all of it is as it was written. */
    static final class Damaged extends BelljarException {
        private static final long serialVersionUID = 1;

        Damaged(String message) {
            super(ErrorCode.INVALID_ARGUMENT, message);
        }
    }

    private final Copier copier = new Copier();
    private final MessageDigest sums = Sha256.start();
    private final Set<String> seen = new HashSet<>();
    private final Path file;
    private final InputStream in;
    private long left;
    private String lastBlob = "";

    ArchiveReader(Path file) {
        this.file = file;
        try {
            this.left = Copier.size(file);
            this.in = new BufferedInputStream(Files.newInputStream(file), 1 << 16);
        } catch (IOException e) {
            throw refusal("cannot be read: " + Text.reason(e));
        }
    }

    /** Call it first. */
    Archive.Header header() throws IOException {
        byte[] first = read((int) Math.min(left, Archive.BLOCK));
        if (!new String(first, US_ASCII).startsWith(Archive.HEADER + "\0")) {
            throw refusal(
                    "is not a backup as `belljar backup` writes it. If it is compressed or encrypted, undo that first");
        }
        var entry = entry(parse(first));
        var json = new ByteArrayOutputStream();
        copy(entry, json);
        var fields = Json.parse(json.toByteArray(), "The header of the backup " + Text.quote(file.toString()));
        var header = new Archive.Header(
                fields.path("format").asInt(),
                fields.path("database_format").asInt(),
                fields.path("belljar_version").asText(),
                fields.path("created_at").asText());
        if (header.format() > Archive.FORMAT || header.databaseFormat() > DatabaseFile.newestFormat()) {
            throw refusal("was written by a newer Belljar, " + Text.quote(header.belljarVersion())
                    + ", in a format that this one cannot read. Upgrade Belljar");
        }
        if (header.format() < 1) {
            throw damaged("its header names no format");
        }
        return header;
    }

    /** Each entry must be copied or skipped before the next. Empty at the end, once the whole has proved sound. */
    Optional<Entry> next() throws IOException {
        var tar = parse(read(Archive.BLOCK));
        if (!tar.getName().equals(Archive.SUMS)) {
            return Optional.of(entry(tar));
        }
        if (!content(tar.getSize(), OutputStream.nullOutputStream()).equals(Sha256.finish(sums))) {
            throw damaged("its files are not those that " + Archive.SUMS + " lists");
        }
        requireZeros(2 * Archive.BLOCK);
        // A tape or a copying program may have filled up its last record.
        requireZeros((int) Math.min(left, MOST_PADDING));
        if (left > 0) {
            throw damaged("it goes on after its end");
        }
        if (!seen.contains(DataDirectory.DATABASE)) {
            throw damaged("it has no database");
        }
        return Optional.empty();
    }

    void copy(Entry entry, OutputStream to) throws IOException {
        if (!tryCopy(entry, to)) {
            throw damaged("the content of " + entry.name() + " does not match its hash");
        }
    }

    /** The content of the entry that comes next, unchecked. The entry must still be copied. */
    InputStream preview(Entry entry) throws IOException {
        var channel = Files.newByteChannel(file);
        return BoundedInputStream.builder()
                .setInputStream(Channels.newInputStream(channel.position(channel.size() - left)))
                .setMaxCount(entry.size())
                .get();
    }

    /** False if it is a blob with the wrong content. The entries after it can still be read. */
    boolean tryCopy(Entry entry, OutputStream to) throws IOException {
        String sha256 = content(entry.size(), to);
        sums.update(Archive.sumLine(sha256, entry.name()));
        return entry.blob().orElse(sha256).equals(sha256);
    }

    @Override
    public void close() throws IOException {
        in.close();
    }

    private TarArchiveEntry parse(byte[] block) {
        TarArchiveEntry tar;
        try {
            tar = new TarArchiveEntry(block, ZipEncodingHelper.getZipEncoding(US_ASCII));
        } catch (IOException | RuntimeException e) {
            throw damaged("an entry's header cannot be read");
        }
        if (!tar.isCheckSumOK()) {
            throw damaged("an entry's header is altered or missing");
        }
        if (tar.getLinkFlag() != TarConstants.LF_NORMAL) {
            throw damaged(Text.quote(tar.getName()) + " is not a regular file");
        }
        if (tar.getSize() > left) {
            throw damaged("it is cut short, within " + Text.quote(tar.getName()));
        }
        return tar;
    }

    private Entry entry(TarArchiveEntry tar) {
        String name = tar.getName();
        String sha256 = name.substring(name.lastIndexOf('/') + 1);
        // In rising order, so that none can come twice.
        if (DataDirectory.isSha256(sha256)
                && name.equals(DataDirectory.blobName(sha256))
                && sha256.compareTo(lastBlob) > 0) {
            lastBlob = sha256;
            return new Entry(name, tar.getSize(), Optional.of(sha256));
        }
        boolean small = name.equals(Archive.HEADER) || name.equals(Receipts.KEY_FILE);
        if (!(small || name.equals(DataDirectory.DATABASE) || name.equals(DataDirectory.LOG)) || !seen.add(name)) {
            throw damaged("it has an entry that does not belong there, " + Text.quote(name));
        }
        if (small && tar.getSize() > Archive.MOST_SMALL_FILE) {
            throw damaged(name + " has more than " + Archive.MOST_SMALL_FILE + " bytes");
        }
        return new Entry(name, tar.getSize(), Optional.empty());
    }

    private String content(long size, OutputStream to) throws IOException {
        try {
            String sha256 = copier.copy(in, size, to);
            left -= size;
            requireZeros(Archive.padding(size));
            return sha256;
        } catch (Copier.Unreadable e) {
            throw refusal("cannot be read: " + e.getMessage());
        }
    }

    private void requireZeros(int count) {
        if (!Arrays.equals(read(count), new byte[count])) {
            throw damaged("it has bytes between or after its entries");
        }
    }

    private byte[] read(int count) {
        try {
            byte[] bytes = in.readNBytes(count);
            if (bytes.length < count) {
                throw damaged("it is cut short");
            }
            left -= count;
            return bytes;
        } catch (IOException e) {
            throw refusal("cannot be read: " + Text.reason(e));
        }
    }

    private BelljarException damaged(String how) {
        return new Damaged(refusal("is damaged: " + how).getMessage());
    }

    private BelljarException refusal(String why) {
        return new BelljarException(
                ErrorCode.INVALID_ARGUMENT, "The file " + Text.quote(file.toString()) + " " + why + ".");
    }
}
