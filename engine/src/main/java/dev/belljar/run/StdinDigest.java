package dev.belljar.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.Sha256;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.util.Optional;

/** A stream of standard input that knows the SHA-256 of all that it has taken. A read may still wait when the run ends. */
final class StdinDigest extends InputStream {
    private static final int MAX_AHEAD = 1 << 20;

    private final MessageDigest digest = Sha256.start();
    private final InputStream rest;
    private final ByteArrayInputStream ahead;
    private Optional<String> sha256 = Optional.empty();

    /** What has arrived already is taken at once, so that the hash does not depend on how much the program reads. */
    StdinDigest(String first, InputStream rest) {
        byte[] arrived = arrived(rest);
        this.rest = rest;
        this.ahead = new ByteArrayInputStream(arrived);
        digest.update(first.getBytes(UTF_8));
        digest.update(arrived);
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        if (ahead.available() > 0) {
            return ahead.read(bytes, offset, length);
        }
        int count = rest.read(bytes, offset, length);
        synchronized (this) {
            if (count > 0 && sha256.isEmpty()) {
                digest.update(bytes, offset, count);
            }
        }
        return count;
    }

    /** Call it when the program has ended. */
    synchronized String sha256() {
        sha256 = sha256.or(() -> Optional.of(Sha256.finish(digest)));
        return sha256.orElseThrow();
    }

    private static byte[] arrived(InputStream in) {
        try {
            return in.readNBytes(Math.min(in.available(), MAX_AHEAD));
        } catch (IOException e) {
            return new byte[0]; // A closed stdin reads as an empty one.
        }
    }
}
