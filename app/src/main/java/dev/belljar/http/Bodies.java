package dev.belljar.http;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import jakarta.servlet.http.HttpServletRequest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Reads request bodies within three bounds: the size of one, the size of all together, and the sender's pace. */
final class Bodies {
    private static final int CHUNK = 8 << 10;

    /** The attribute of a request whose body has been read to its end. */
    private static final String READ = Bodies.class.getName();

    /** Once the client timeout has passed, a sender must have kept up this many bytes a second. */
    private static final long SLOWEST_RATE = 64 << 10;

    /** A body is held up to about four times over: read, parsed, checked and sent on. */
    private static final int HEAP_SHARE = 8;

    private final ByteSize largest;
    private final long total;
    private final Duration patience;
    private final AtomicLong held = new AtomicLong();

    Bodies(ByteSize largestCall, Settings settings) {
        this.total = settings.find(Options.REQUEST_MEMORY)
                .map(ByteSize::bytes)
                .orElse(Math.max(largestCall.bytes(), Runtime.getRuntime().maxMemory() / HEAP_SHARE));
        this.largest = new ByteSize(Math.min(largestCall.bytes(), total));
        this.patience = settings.get(Options.CLIENT_TIMEOUT);
    }

    /** One request's share of the total. Keep it until the call is answered, since its arguments live as long. */
    final class Share implements AutoCloseable {
        private long size;

        byte[] read(HttpServletRequest request) {
            long declared = request.getContentLengthLong();
            requireFits(declared);
            long began = System.nanoTime();
            byte[] chunk = new byte[declared < 0 ? CHUNK : Math.clamp(declared, 1, CHUNK)];
            var body = new ByteArrayOutputStream(chunk.length);
            try {
                var in = request.getInputStream();
                // Counted as it arrives, so that a length that is only declared takes nothing from others.
                for (int count = in.read(chunk); count >= 0; count = in.read(chunk)) {
                    grow(count);
                    body.write(chunk, 0, count);
                    if (isLate(began, patience.plusSeconds(size / SLOWEST_RATE))) {
                        throw incomplete();
                    }
                }
            } catch (IOException e) {
                throw incomplete();
            }
            request.setAttribute(READ, true);
            return body.toByteArray();
        }

        private void grow(int count) {
            requireFits(size + count);
            size += count;
            if (held.addAndGet(count) > total) {
                throw new BelljarException(
                        ErrorCode.BUSY,
                        "Belljar is busy: the requests that it holds fill --request-memory. Try again shortly.");
            }
        }

        @Override
        public void close() {
            held.addAndGet(-size);
            size = 0;
        }
    }

    Share share() {
        return new Share();
    }

    static boolean isUnread(HttpServletRequest request) {
        boolean hasBody = request.getContentLengthLong() > 0 || request.getHeader("Transfer-Encoding") != null;
        return hasBody && request.getAttribute(READ) == null;
    }

    /**
     * Drops the rest of a refused request. Closing a socket with unread bytes resets it, and a client that sends all
     * before it reads would lose the refusal.
     */
    void discard(HttpServletRequest request) {
        long began = System.nanoTime();
        byte[] chunk = new byte[CHUNK];
        try {
            var in = request.getInputStream();
            int count = 0;
            while (count >= 0 && !isLate(began, patience)) {
                count = in.read(chunk);
            }
        } catch (IOException e) {
            // The client has its answer and has gone, or has stalled.
        }
    }

    private static boolean isLate(long began, Duration allowed) {
        return System.nanoTime() - began > allowed.toNanos();
    }

    private void requireFits(long size) {
        if (size > largest.bytes()) {
            throw new BelljarException(ErrorCode.TOO_LARGE, "The request body is over " + largest + ". Send less.");
        }
    }

    private BelljarException incomplete() {
        return new BelljarException(
                ErrorCode.INVALID_ARGUMENT,
                "The request body was cut short, badly framed or too slow. Send all of it within "
                        + patience.toSeconds() + " s, plus a second for each " + new ByteSize(SLOWEST_RATE) + ".");
    }
}
