package dev.belljar.image;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipEncodingHelper;

/** A tar archive that is read, as the engine's client needs, and not written. Its names are under 100 bytes. */
public final class Tar {
    private static final int BLOCK = 512;

    private final List<InputStream> parts = new ArrayList<>();

    public Tar add(String name, byte[] content) throws IOException {
        return add(name, content.length, new ByteArrayInputStream(content));
    }

    Tar add(String name, long size, InputStream content) throws IOException {
        var entry = new TarArchiveEntry(name);
        entry.setSize(size);
        entry.setModTime(0);
        byte[] header = new byte[BLOCK];
        entry.writeEntryHeader(header, ZipEncodingHelper.getZipEncoding(StandardCharsets.UTF_8), true);
        parts.addAll(List.of(new ByteArrayInputStream(header), content, zeros(Math.floorMod(-size, BLOCK))));
        return this;
    }

    public InputStream open() {
        parts.add(zeros(2 * BLOCK));
        return new SequenceInputStream(Collections.enumeration(parts));
    }

    private static InputStream zeros(int count) {
        return new ByteArrayInputStream(new byte[count]);
    }
}
