package dev.belljar.client.internal;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One request, and its response as a stream that holds one delivery at a time. The JDK's own stream waits for ever on a
 * silent server, and on Java 17 ignores interrupts.
 */
final class ResponseStream extends InputStream {
    private final Duration patience;
    private final Deque<ByteBuffer> unread = new ArrayDeque<>();
    private final CompletableFuture<Flow.Subscription> subscription = new CompletableFuture<>();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();

    private volatile long lastProgress;
    private HttpResponse.@Nullable ResponseInfo head;
    private @Nullable IOException failure;
    private boolean ended;

    /** @param patience how long it may go without sending or receiving anything */
    ResponseStream(Duration patience) {
        this.patience = patience;
    }

    /** Returns once the response has begun. */
    @SuppressWarnings("FutureReturnValueIgnored") // These actions cannot fail.
    HttpResponse.ResponseInfo send(HttpClient client, HttpRequest request) throws IOException {
        var sent = client.sendAsync(request, info -> {
            change(() -> head = info);
            return HttpResponse.BodySubscribers.fromSubscriber(new Body());
        });
        sent.whenComplete((response, problem) -> {
            if (problem != null) {
                fail(problem);
            }
        });
        // Either closes the connection, which is how the server learns that a call is cancelled.
        closed.thenRun(() -> {
            sent.cancel(true);
            subscription.thenAccept(Flow.Subscription::cancel);
        });
        synchronized (this) {
            await(() -> head != null);
            return Objects.requireNonNull(head);
        }
    }

    /** For a request's body, each time that some of it has gone. */
    void progressed() {
        lastProgress = System.nanoTime();
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, into.length);
        if (length == 0) {
            return 0;
        }
        int count;
        boolean drained;
        synchronized (this) {
            await(() -> ended || !unread.isEmpty());
            var first = unread.peek();
            if (first == null) {
                return -1;
            }
            count = Math.min(length, first.remaining());
            first.get(into, offset, count);
            if (!first.hasRemaining()) {
                unread.remove();
            }
            drained = unread.isEmpty();
        }
        if (drained) {
            subscription.join().request(1);
        }
        return count;
    }

    /** From any thread. A response that has ended leaves its connection for the next request. */
    @Override
    public void close() {
        boolean whole;
        synchronized (this) {
            whole = ended;
            ended = false;
            unread.clear();
            failure = new IOException("The stream is closed.");
            notifyAll();
        }
        if (whole) {
            closed.cancel(false);
        } else {
            closed.complete(null);
        }
    }

    private synchronized void await(BooleanSupplier condition) throws IOException {
        progressed();
        while (!condition.getAsBoolean()) {
            if (failure != null) {
                throw failure;
            }
            long left = patience.toNanos() - (System.nanoTime() - lastProgress);
            if (left <= 0) {
                throw new HttpTimeoutException("it was silent for " + patience.toMillis() + " ms");
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("The thread was interrupted.");
            }
        }
    }

    private synchronized void change(Runnable change) {
        if (failure == null) {
            change.run();
            notifyAll();
        }
    }

    private void fail(Throwable problem) {
        var cause = problem instanceof CompletionException && problem.getCause() != null ? problem.getCause() : problem;
        change(() -> failure = cause instanceof IOException known ? known : new IOException(cause));
    }

    private final class Body implements Flow.Subscriber<List<ByteBuffer>> {
        @Override
        public void onSubscribe(Flow.Subscription given) {
            subscription.complete(given);
            given.request(1);
        }

        @Override
        public void onNext(List<ByteBuffer> delivery) {
            var filled = delivery.stream().filter(ByteBuffer::hasRemaining).toList();
            if (filled.isEmpty()) {
                subscription.join().request(1);
            } else {
                change(() -> unread.addAll(filled));
            }
        }

        @Override
        public void onError(Throwable problem) {
            fail(problem);
        }

        @Override
        public void onComplete() {
            change(() -> ended = true);
        }
    }
}
