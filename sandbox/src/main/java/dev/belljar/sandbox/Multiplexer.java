package dev.belljar.sandbox;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Many streams over a guest's one connection, each with flow control. Unless told to read ahead, whoever waits for a
 * frame reads for all streams meanwhile. Safe for use by many threads.
 */
final class Multiplexer {
    private static final int WINDOW = Frame.number("WINDOW");
    private static final int FRAME_COST = Frame.number("FRAME_COST");
    private static final int CHUNK = WINDOW / 4;

    /** The window, and what the guest sends at a stream's end whatever its credit: two full pipes and a reply. */
    private static final int MOST_QUEUED = WINDOW + 4 * Frame.MAX_PAYLOAD;

    private final InputStream in;
    private final OutputStream out;
    private final Map<Integer, Stream> streams = new HashMap<>();
    private int lastNumber;
    private boolean reading;
    private @Nullable IOException failure;

    Multiplexer(InputStream fromGuest, OutputStream toGuest) {
        this.in = new BufferedInputStream(fromGuest, 2048);
        this.out = new BufferedOutputStream(new OffCarrier(toGuest), 2048);
    }

    /** Call it before anything reads. From then on nobody else reads, so nobody else blocks in native code for that. */
    synchronized void readAhead(Runnable onEnd) {
        reading = true;
        Threads.BLOCKING.execute(() -> {
            try {
                while (true) {
                    deliver(Frame.read(in));
                    wake();
                }
            } catch (IOException e) {
                fail(e);
            } finally {
                endTurn();
                onEnd.run();
            }
        });
    }

    private synchronized void wake() {
        notifyAll();
    }

    Stream open(Frame opener) throws IOException {
        Stream stream;
        synchronized (this) {
            stream = new Stream(++lastNumber);
            streams.put(stream.number, stream);
        }
        stream.send(opener);
        return stream;
    }

    /** One thread receives, and one writes data. What is sent leaves at the next flush or wait, so the guest wakes once. */
    final class Stream implements AutoCloseable {
        final int number;
        private final Deque<Frame> queue = new ArrayDeque<>();
        private long queued;
        private long credit = WINDOW;
        private int consumed;
        private boolean ended;

        private Stream(int number) {
            this.number = number;
        }

        void send(Frame frame) throws IOException {
            synchronized (out) {
                frame.on(number).writeTo(out);
            }
        }

        void sendNow(Frame frame) throws IOException {
            send(frame);
            flush();
        }

        /** Sends whole frames that the caller has laid end to end. */
        void sendPacked(byte[] frames, int length) throws IOException {
            synchronized (out) {
                out.write(frames, 0, length);
            }
        }

        void flush() throws IOException {
            synchronized (out) {
                out.flush();
            }
        }

        /** Blocks while the guest has no room for more. */
        void write(byte[] bytes, int offset, int length) throws IOException {
            for (int done = 0; done < length; done += CHUNK) {
                int count = Math.min(CHUNK, length - done);
                await(() -> credit > 0 || ended);
                synchronized (Multiplexer.this) {
                    if (ended) {
                        throw new IOException("the stream has ended");
                    }
                    credit -= count + FRAME_COST;
                }
                send(new Frame(Frame.Kind.DATA, Arrays.copyOfRange(bytes, offset + done, offset + done + count)));
            }
        }

        /** Closing it tells the guest of the end. */
        OutputStream output() {
            return new OutputStream() {
                @Override
                public void write(int one) throws IOException {
                    write(new byte[] {(byte) one}, 0, 1);
                }

                @Override
                public void write(byte[] bytes, int offset, int length) throws IOException {
                    Stream.this.write(bytes, offset, length);
                    Stream.this.flush();
                }

                @Override
                public void close() throws IOException {
                    sendNow(Frame.empty(Frame.Kind.DATA));
                }
            };
        }

        Frame receive() throws IOException {
            await(() -> !queue.isEmpty() || ended);
            Frame frame;
            synchronized (Multiplexer.this) {
                frame = queue.poll();
                if (frame == null) {
                    throw new IOException("the stream has ended");
                }
                queued -= cost(frame);
                consumed += ended ? 0 : cost(frame);
            }
            if (consumed >= WINDOW / 2) {
                sendNow(new Frame(
                        Frame.Kind.CREDIT,
                        ByteBuffer.allocate(4).putInt(consumed).array()));
                consumed = 0;
            }
            return frame;
        }

        @Override
        public void close() {
            if (end()) {
                try {
                    sendNow(Frame.empty(Frame.Kind.CLOSE));
                } catch (IOException e) {
                    // The guest has gone, and the stream with it.
                }
            }
        }

        boolean isOpen() {
            synchronized (Multiplexer.this) {
                return !ended && failure == null;
            }
        }

        /** Returns whether it was open until now. */
        private boolean end() {
            synchronized (Multiplexer.this) {
                ended = true;
                Multiplexer.this.notifyAll();
                return streams.remove(number) != null;
            }
        }

        private void await(BooleanSupplier ready) throws IOException {
            while (takeTurnToRead(ready)) {
                try {
                    flushBeforeReading();
                    deliver(Frame.read(in));
                } catch (IOException e) {
                    fail(e);
                } finally {
                    endTurn();
                }
            }
        }

        private void flushBeforeReading() {
            try {
                flush();
            } catch (IOException e) {
                // The guest has died. Its reason, if it gave one, is still to be read.
            }
        }

        /** False once there is no need. */
        private boolean takeTurnToRead(BooleanSupplier ready) throws IOException {
            while (true) {
                synchronized (Multiplexer.this) {
                    if (ready.getAsBoolean()) {
                        return false;
                    } else if (failure != null) {
                        throw failure;
                    } else if (!reading) {
                        reading = true;
                        return true;
                    }
                }
                flushBeforeReading();
                waitForTheReader(ready);
            }
        }
    }

    private synchronized void waitForTheReader(BooleanSupplier ready) throws InterruptedIOException {
        try {
            while (reading && !ready.getAsBoolean()) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    private synchronized void deliver(Frame frame) throws IOException {
        if (frame.stream() == 0) {
            frame.expect(Frame.Kind.FAILED);
        }
        var stream = streams.get(frame.stream());
        if (stream == null) {
            return; // It has crossed with our closing of the stream.
        }
        if (frame.kind() == Frame.Kind.CREDIT && frame.payload().length == Integer.BYTES) {
            stream.credit += ByteBuffer.wrap(frame.payload()).getInt();
            return;
        }
        stream.queued += cost(frame);
        if (stream.queued > MOST_QUEUED) {
            throw new IOException("it sent more than it had credit for");
        }
        stream.queue.add(frame);
        if (frame.kind().endsStream()) {
            var _ = stream.end();
        }
    }

    private synchronized void fail(IOException cause) {
        failure = cause;
    }

    private synchronized void endTurn() {
        reading = false;
        notifyAll();
    }

    private static int cost(Frame frame) {
        return frame.payload().length + FRAME_COST;
    }
}
