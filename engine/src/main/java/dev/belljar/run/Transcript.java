package dev.belljar.run;

import dev.belljar.core.ByteSize;
import dev.belljar.sandbox.OutputListener;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a run's output, and replays it to the caller's listener on the caller's thread. A slow listener so holds neither
 * the program nor its place, and costs no memory beyond the output limit.
 */
final class Transcript implements OutputListener {
    private record Span(Channel channel, int from, int to) {}

    private final Capture stdout;
    private final Capture stderr;
    private final boolean heard;
    private final Deque<Span> unheard = new ArrayDeque<>();
    private Optional<BothStreams> both = Optional.empty();
    private boolean ended;

    Transcript(ByteSize limit, boolean heard) {
        this.stdout = new Capture(limit);
        this.stderr = new Capture(limit);
        this.heard = heard;
    }

    static Transcript empty() {
        return new Transcript(new ByteSize(0), false);
    }

    @Override
    public synchronized void output(Channel channel, byte[] bytes) {
        var capture = capture(channel);
        int from = capture.size();
        capture.append(bytes);
        both.ifPresent(joined -> joined.add(channel, capture.slice(from, capture.size())));
        if (heard && capture.size() > from) {
            var last = unheard.peekLast();
            int start = last != null && last.channel() == channel
                    ? unheard.removeLast().from()
                    : from;
            unheard.add(new Span(channel, start, capture.size()));
            notifyAll();
        }
    }

    /** Call it before any output. */
    synchronized void join() {
        both = Optional.of(new BothStreams());
    }

    /** Both streams as one, if they were joined. Call it once. */
    synchronized Optional<String> joined(RunResult run) {
        return both.map(joined -> joined.text(run.stdoutTruncated(), run.stderrTruncated()));
    }

    synchronized void end() {
        ended = true;
        notifyAll();
    }

    /** Returns once the run has ended and the listener has heard everything. */
    void replay(OutputListener listener) throws InterruptedException {
        for (var span = next(); span != null; span = next()) {
            listener.output(span.channel(), bytes(span));
        }
    }

    synchronized Capture.Text text(Channel channel) {
        return capture(channel).text();
    }

    private synchronized @Nullable Span next() throws InterruptedException {
        while (unheard.isEmpty() && !ended) {
            wait();
        }
        return unheard.poll();
    }

    private synchronized byte[] bytes(Span span) {
        return capture(span.channel()).slice(span.from(), span.to());
    }

    private Capture capture(Channel channel) {
        return channel == Channel.STDOUT ? stdout : stderr;
    }
}
