package dev.belljar.record;

import dev.belljar.core.BelljarException;
import dev.belljar.sandbox.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Entries that need not delay their callers. They are written together a moment later, and kept until that works. */
final class Outbox {
    private static final Duration DELAY = Duration.ofMillis(50);
    private static final Duration RETRY = Duration.ofSeconds(5);
    private static final long MAX_WEIGHT = 4 << 20;
    private static final long ENTRY_WEIGHT = 1 << 10;

    private final Consumer<List<RunEntry>> writer;

    /** Held while writing, so that {@link #flush} returns only when all earlier entries are in the store. */
    private final ReentrantLock writing = new ReentrantLock();

    private final List<RunEntry> waiting = new ArrayList<>();
    private long weight;
    private boolean due;
    private boolean closed;
    private volatile @Nullable BelljarException failure;

    Outbox(Consumer<List<RunEntry>> writer) {
        this.writer = writer;
    }

    /** Waits for the store only when the box is full. Returns a warning if the store is failing. */
    Optional<String> add(RunEntry entry) {
        while (!offer(entry)) {
            try {
                flush();
            } catch (BelljarException e) {
                return Optional.of("This run is missing from the record of runs and from usage. " + e.getMessage());
            }
        }
        return Optional.ofNullable(failure)
                .map(cause -> "The record of runs cannot be written just now. " + cause.getMessage());
    }

    void flush() {
        writing.lock();
        try {
            var batch = peek();
            if (!batch.isEmpty()) {
                writer.accept(batch);
                forget(batch);
                failure = null;
            }
        } catch (BelljarException e) {
            failure = e;
            throw e;
        } finally {
            writing.unlock();
        }
    }

    /** Throws if what waits cannot be written; a second call does not try again. */
    void close() {
        synchronized (this) {
            closed = true;
        }
        writing.lock();
        try {
            flush();
        } finally {
            forget(peek());
            writing.unlock();
        }
    }

    private synchronized boolean offer(RunEntry entry) {
        if (weight >= MAX_WEIGHT) {
            return false;
        }
        waiting.add(entry);
        weight += weight(entry);
        schedule(DELAY);
        return true;
    }

    private synchronized void schedule(Duration delay) {
        if (!due && !closed) {
            due = true;
            var _ = Threads.TIMER.schedule(
                    () -> Threads.BLOCKING.execute(this::flushWhenDue), delay.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private void flushWhenDue() {
        // Due until it has the lock, or a slow store would gather a waiting thread for each delay.
        writing.lock();
        try {
            synchronized (this) {
                due = false;
            }
            flush();
        } catch (BelljarException e) {
            schedule(RETRY);
        } finally {
            writing.unlock();
        }
    }

    private synchronized List<RunEntry> peek() {
        return List.copyOf(waiting);
    }

    private synchronized void forget(List<RunEntry> first) {
        waiting.subList(0, first.size()).clear();
        weight -= first.stream().mapToLong(Outbox::weight).sum();
    }

    private static long weight(RunEntry entry) {
        return ENTRY_WEIGHT + entry.content().weight();
    }
}
