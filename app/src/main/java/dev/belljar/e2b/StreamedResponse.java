package dev.belljar.e2b;

import dev.belljar.sandbox.Alarm;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;

/** A response that any thread may add to. A client that cannot be written to cancels its request. */
final class StreamedResponse {
    private final E2bExchange call;
    private final String type;
    private final Duration quiet;
    private final byte[] keepAlive;
    private final ReentrantLock writing = new ReentrantLock();
    private Optional<Alarm> ticker = Optional.empty();
    private boolean whole = true;
    private boolean closed;

    StreamedResponse(E2bExchange call, String type, Duration quiet, byte[] keepAlive) {
        this.call = call;
        this.type = type;
        this.quiet = quiet;
        this.keepAlive = keepAlive;
    }

    void send(byte[] message) {
        send(message, true);
    }

    /** @param ends whether a keep-alive may follow it */
    void send(byte[] piece, boolean ends) {
        writing.lock();
        try {
            if (closed) {
                return;
            }
            if (ticker.isEmpty()) {
                call.begin(200, type);
                // Else nginx holds the messages back.
                call.response().setHeader("X-Accel-Buffering", "no");
                ticker = Optional.of(new Alarm(quiet, this::tick));
            }
            whole = ends;
            call.response().getOutputStream().write(piece);
            call.response().flushBuffer();
        } catch (IOException e) {
            closed = true;
            Thread.startVirtualThread(call.cancellation()::cancel);
        } finally {
            writing.unlock();
        }
    }

    /** Nothing is sent after it. */
    void sendLast(byte[] message) {
        writing.lock();
        try {
            send(message);
            close();
        } finally {
            writing.unlock();
        }
    }

    void close() {
        writing.lock();
        try {
            closed = true;
            ticker.ifPresent(Alarm::close);
        } finally {
            writing.unlock();
        }
    }

    private void tick() {
        writing.lock();
        try {
            if (!closed) {
                ticker = Optional.of(new Alarm(quiet, this::tick));
                if (whole) {
                    send(keepAlive);
                }
            }
        } finally {
            writing.unlock();
        }
    }
}
