package dev.belljar.run;

import dev.belljar.admission.Permit;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.Program;
import dev.belljar.sandbox.Threads;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a run's output, and replays it to the caller's listener on the caller's thread. A slow listener so holds neither
 * the program nor its place, and costs no memory beyond the output limit. Past that limit, a listener
 * that takes all holds the program up.
 */
final class Transcript implements OutputListener {
    private static final ByteSize NO_LIMIT = new ByteSize(1L << 60);

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Span(Channel channel, int from, int to, byte @Nullable [] beyond) {}

    private final ByteSize limit;
    private OutputCapture stdout;
    private OutputCapture stderr;
    private Optional<BothStreams> both;
    private final Deque<Span> unheard = new ArrayDeque<>();
    private OutputListener listener;
    private boolean ended;

    /** @param joins whether both streams are also kept as one */
    Transcript(ByteSize limit, OutputListener listener, boolean joins) {
        this.limit = limit;
        this.stdout = new OutputCapture(limit);
        this.stderr = new OutputCapture(limit);
        this.listener = listener;
        this.both = joins ? Optional.of(new BothStreams()) : Optional.empty();
    }

    Transcript(ByteSize limit) {
        this(limit, OutputListener.NONE, false);
    }

    /** Whether the listener has been given nothing. */
    synchronized boolean isUnheard() {
        return listener.equals(OutputListener.NONE) || stdout.size() + stderr.size() == 0;
    }

    /** For a run that is repeated, while it is unheard. */
    synchronized void restart() {
        stdout = new OutputCapture(limit);
        stderr = new OutputCapture(limit);
        both = both.map(_ -> new BothStreams());
    }

    /** The program, with no limit on its output if the listener takes it all. */
    synchronized Program fit(Program program) {
        return listener.takesAll() ? program.withOutputLimit(NO_LIMIT) : program;
    }

    @Override
    public synchronized void output(Channel channel, byte[] bytes) {
        var capture = capture(channel);
        int from = capture.size();
        capture.append(bytes);
        int kept = capture.size() - from;
        both.ifPresent(joined -> joined.add(channel, capture.slice(from, capture.size())));
        if (kept > 0 && !listener.equals(OutputListener.NONE)) {
            var last = unheard.peekLast();
            boolean follows = last != null && last.channel() == channel;
            unheard.add(new Span(channel, follows ? unheard.removeLast().from() : from, capture.size(), null));
            notifyAll();
        }
        if (kept < bytes.length && listener.takesAll()) {
            unheard.add(new Span(channel, 0, 0, Arrays.copyOfRange(bytes, kept, bytes.length)));
            notifyAll();
            awaitTheListener();
        }
    }

    /**
     * Does the work on a thread that may block, and returns once the listener has heard everything. If the listener
     * throws or this thread is interrupted, the work is cancelled.
     *
     * @param permit is closed as soon as the work is done
     */
    <T> T replayWhile(Cancellation cancellation, Supplier<T> work, Permit permit) {
        var hearing = listener;
        var result = CompletableFuture.supplyAsync(
                () -> {
                    try (permit) {
                        return work.get();
                    }
                },
                Threads.BLOCKING);
        try {
            if (hearing.equals(OutputListener.NONE)) {
                // A virtual thread that waits on a monitor is woken by way of a third thread.
                return result.get();
            }
            var _ = result.whenComplete((_, _) -> end());
            for (var span = next(); span != null; span = next()) {
                hearing.output(span.channel(), bytes(span));
            }
        } catch (ExecutionException e) {
            // Thrown below, as it was.
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            giveUp(cancellation);
        } catch (RuntimeException e) {
            giveUp(cancellation);
            // A session's next call must not begin while this one still has its sandbox.
            var _ = result.handle((_, _) -> this).join();
            throw e;
        }
        return SharedAttempt.join(result);
    }

    /** Both streams as one, if they were joined. Call it once. */
    synchronized Optional<String> joined(RunResult run) {
        return both.map(joined -> joined.text(run.stdoutTruncated(), run.stderrTruncated()));
    }

    synchronized OutputCapture.Text text(Channel channel) {
        return capture(channel).text();
    }

    private synchronized void end() {
        ended = true;
        notifyAll();
    }

    private void giveUp(Cancellation cancellation) {
        synchronized (this) {
            listener = OutputListener.NONE;
            unheard.clear();
            notifyAll();
        }
        cancellation.cancel();
    }

    private synchronized void awaitTheListener() {
        try {
            while (!unheard.isEmpty()) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized @Nullable Span next() throws InterruptedException {
        while (unheard.isEmpty() && !ended) {
            wait();
        }
        notifyAll();
        return unheard.poll();
    }

    private synchronized byte[] bytes(Span span) {
        return span.beyond() != null ? span.beyond() : capture(span.channel()).slice(span.from(), span.to());
    }

    private OutputCapture capture(Channel channel) {
        return channel == Channel.STDOUT ? stdout : stderr;
    }
}
