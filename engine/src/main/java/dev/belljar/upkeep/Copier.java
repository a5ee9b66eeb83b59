package dev.belljar.upkeep;

import dev.belljar.core.Sha256;
import dev.belljar.core.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.MessageDigest;

/** Copies and hashes in one pass, through one buffer. For one thread. */
final class Copier {
    /** The source failed, as opposed to the place that it is copied to. */
    static final class Unreadable extends IOException {
        private static final long serialVersionUID = 1;

        Unreadable(String why) {
            super(why);
        }

        Unreadable(IOException cause) {
            super(Text.reason(cause), cause);
        }
    }

    private final byte[] buffer = new byte[1 << 17];
    private final MessageDigest digest = Sha256.start();

    /** Refuses all but a regular file: to open a FIFO would wait for ever. */
    static long size(Path file) throws Unreadable {
        BasicFileAttributes attributes;
        try {
            attributes = Files.readAttributes(file, BasicFileAttributes.class);
        } catch (IOException e) {
            throw new Unreadable(e);
        }
        if (!attributes.isRegularFile()) {
            throw new Unreadable("it is not a regular file");
        }
        return attributes.size();
    }

    /** Returns the SHA-256 of the bytes that it copied. */
    String copy(Path file, long size, OutputStream to) throws IOException {
        try (var from = open(file)) {
            return copy(from, size, to);
        }
    }

    String copy(InputStream from, long size, OutputStream to) throws IOException {
        digest.reset();
        for (long left = size; left > 0; ) {
            int count = read(from, (int) Math.min(left, buffer.length));
            digest.update(buffer, 0, count);
            to.write(buffer, 0, count);
            left -= count;
        }
        return Sha256.finish(digest);
    }

    private static InputStream open(Path file) throws Unreadable {
        try {
            return Files.newInputStream(file);
        } catch (IOException e) {
            throw new Unreadable(e);
        }
    }

    private int read(InputStream from, int most) throws Unreadable {
        int count;
        try {
            count = from.read(buffer, 0, most);
        } catch (IOException e) {
            throw new Unreadable(e);
        }
        if (count < 0) {
            throw new Unreadable("it is cut short");
        }
        return count;
    }
}
