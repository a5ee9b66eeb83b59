package dev.belljar.http;

import dev.belljar.admission.Shares;
import dev.belljar.config.GradingOptions;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.grading.JobFile;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.function.Consumer;

/** Reads request bodies within three bounds: the size of one, its account's share of the room, and the sender's pace. */
final class Bodies {
    private static final int CHUNK = 8 << 10;

    /** The attribute of a request whose body has been read to its end. */
    private static final String READ = Bodies.class.getName();

    /** Once the client timeout has passed, a sender must have kept up this many bytes a second. */
    private static final long SLOWEST_RATE = 64 << 10;

    /** A body is held up to about four times over: read, parsed, checked and sent on. */
    private static final int HEAP_SHARE = 8;

    /** What a name, value or bracket counts for. In a parsed tree the two bytes of {} take about a hundred. */
    private static final int TOKEN_BYTES = 24;

    /** The tree of a body this short is small beside what its connection holds anyway. */
    private static final int SHORT_BODY = 512;

    /** Uploads wait on disk, where no quota counts them until they are whole. This many of the largest may. */
    private static final int LARGEST_UPLOADS = 8;

    private static final ByteSize LEAST_UPLOAD_ROOM = ByteSize.mebibytes(2048);

    /** An upload has a buffer, a folder and a lock however small it is, so it counts as at least one of this many. */
    private static final int MOST_UPLOADS = 256;

    /** Room for one kind of body, and the refusals for one that is too large and for too many. Each takes the least, at least. */
    private record Room(long least, long largest, long total, String tooLarge, String full, Shares shares) {
        Room(long least, long largest, long total, String tooLarge, String full) {
            this(least, largest, total, tooLarge, full, new Shares(total));
        }
    }

    private final Room calls;
    private final Room uploads;
    private final Room batches;
    private final Duration patience;

    Bodies(ByteSize largestCall, Settings settings) {
        long memory = settings.find(Options.REQUEST_MEMORY)
                .map(ByteSize::bytes)
                .orElse(Math.max(
                        Shares.totalFor(largestCall.bytes()),
                        Runtime.getRuntime().maxMemory() / HEAP_SHARE));
        var largest = new ByteSize(Math.min(largestCall.bytes(), Shares.of(memory)));
        this.calls = new Room(
                0,
                largest.bytes(),
                memory,
                "The request body is over " + largest + ". Send less. A large file goes by PUT " + FileRoutes.SHOWN
                        + ".",
                "the account's unanswered requests fill its share of --request-memory");
        var file = settings.get(Options.MAX_FILE_SIZE);
        long disk = Math.max(LEAST_UPLOAD_ROOM.bytes(), LARGEST_UPLOADS * file.bytes());
        this.uploads = new Room(
                disk / MOST_UPLOADS,
                file.bytes(),
                disk,
                "The file is over the limit of " + file + ", which --max-file-size sets. Nothing was stored.",
                "the account has too many uploads under way");
        var batch = settings.get(GradingOptions.MAX_BATCH_SIZE);
        this.batches = new Room(
                0,
                batch.bytes(),
                LARGEST_UPLOADS * batch.bytes(),
                JobFile.tooLarge(batch).getMessage(),
                "the account's batches fill its share of the disk");
        this.patience = settings.get(Options.CLIENT_TIMEOUT);
    }

    /**
     * One request's body, with its share of the room. It ends only where the whole body does, and otherwise throws the
     * refusal. Keep it open until the call is answered, since what was read lives as long.
     */
    final class Body extends InputStream {
        private final HttpServletRequest request;
        private final Room room;
        private final Consumer<Runnable> taking;
        private final String account;
        private final long began = System.nanoTime();
        private long size;
        private long held;

        private Body(HttpServletRequest request, Room room) {
            this(request, room, Runnable::run);
        }

        /** @param taking makes each try to take room, and may make it again */
        private Body(HttpServletRequest request, Room room, Consumer<Runnable> taking) {
            this.taking = taking;
            this.request = request;
            this.room = room;
            this.account = Authenticator.account(request).orElseThrow();
            requireFits(request.getContentLengthLong());
            hold(room.least());
        }

        @Override
        public int read() {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }

        @Override
        public int read(byte[] into, int offset, int length) {
            int count;
            try {
                count = request.getInputStream().read(into, offset, length);
            } catch (IOException e) {
                throw room.equals(batches) ? brokenOff() : incomplete();
            }
            if (count < 0) {
                request.setAttribute(READ, true);
                return count;
            }
            // Counted as it arrives, so that a length that is only declared takes nothing from others.
            grow(count);
            // A batch's jobs may be made as they are sent, so only a silence ends it.
            if (!room.equals(batches) && isLate(began, patience.plusSeconds(size / SLOWEST_RATE))) {
                throw incomplete();
            }
            return count;
        }

        /** For JSON. It also takes room for the tree that parsing will make. */
        @Override
        public byte[] readAllBytes() throws IOException {
            byte[] json = super.readAllBytes();
            if (json.length > SHORT_BODY) {
                int tokens = Json.countTokens(json);
                if (held + (long) tokens * TOKEN_BYTES > Shares.of(room.total())) {
                    throw new BelljarException(
                            ErrorCode.TOO_LARGE,
                            "The request body has too many JSON values for --request-memory. Send fewer.");
                }
                hold((long) tokens * TOKEN_BYTES);
            }
            return json;
        }

        private void grow(int count) {
            requireFits(size + count);
            size += count;
            hold(Math.max(0, size - held));
        }

        /** For a large reply, which lives as long as the body does. */
        void holdReply(long bytes) {
            hold(Math.clamp(bytes, 0, Shares.of(room.total()) - held));
        }

        private void hold(long bytes) {
            if (bytes == 0 && held > 0) {
                return;
            }
            taking.accept(() -> {
                if (!room.shares().tryTake(account, bytes)) {
                    throw new BelljarException(
                            ErrorCode.BUSY, "Belljar is busy: " + room.full() + ". Try again shortly.");
                }
            });
            held += bytes;
        }

        private void requireFits(long bytes) {
            if (bytes > room.largest()) {
                throw new BelljarException(ErrorCode.TOO_LARGE, room.tooLarge());
            }
        }

        @Override
        public void close() {
            room.shares().giveBack(account, held);
            held = 0;
        }
    }

    /** A body that will be held in memory. */
    Body ofCall(HttpServletRequest request) {
        return new Body(request, calls);
    }

    /**
     * The same, with room for a test's input, of which every character may be escaped. It takes its whole length at once,
     * since bodies that waited with a part each could keep each other from ever ending.
     */
    Body ofTest(HttpServletRequest request, ByteSize stdin, Consumer<Runnable> taking) {
        var largest = new ByteSize(Math.min(calls.largest() + 2 * stdin.bytes(), Shares.of(calls.total())));
        String tooLarge = "The request body is over " + largest + ". Send less.";
        long declared = Math.max(0, request.getContentLengthLong());
        return new Body(
                request,
                new Room(declared, largest.bytes(), calls.total(), tooLarge, calls.full(), calls.shares()),
                taking);
    }

    /** A body that will be streamed to disk. */
    Body ofUpload(HttpServletRequest request) {
        return new Body(request, uploads);
    }

    /** A body that waits on disk while its jobs are graded. */
    Body ofBatch(HttpServletRequest request) {
        return new Body(request, batches);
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

    private BelljarException brokenOff() {
        return new BelljarException(
                ErrorCode.INVALID_ARGUMENT,
                "The batch was cut short, badly framed, or silent for " + patience.toSeconds() + " s.");
    }

    private BelljarException incomplete() {
        return new BelljarException(
                ErrorCode.INVALID_ARGUMENT,
                "The request body was cut short, badly framed or too slow. Send all of it within "
                        + patience.toSeconds() + " s, plus a second for each " + new ByteSize(SLOWEST_RATE) + ".");
    }
}
