package dev.belljar.sandbox.docker;

import dev.belljar.core.ByteSize;
import dev.belljar.sandbox.Threads;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/**
 * Adds up what the containers use, since the Engine API has no common cap for them. The engine is slow to tell, so it
 * is asked in the background, and only while the containers' own limits could reach half of the total.
 */
final class MemoryWatch {
    private static final Duration PAUSE = Duration.ofSeconds(1);

    /** A Belljar that has had no call for this long stops asking. */
    private static final Duration INTEREST = Duration.ofMinutes(15);

    private record Share(long limit, long used) {}

    private final long threshold;
    private final Map<Container, Share> shares = new ConcurrentHashMap<>();
    private long interestedUntil = System.nanoTime();
    private boolean sampling;

    MemoryWatch(ByteSize total) {
        this.threshold = total.bytes() / 2;
    }

    void add(Container container, ByteSize limit) {
        shares.put(container, new Share(limit.bytes(), 0));
        resume();
    }

    void remove(Container container) {
        shares.remove(container);
    }

    long inUse(Container container) {
        var share = shares.get(container);
        return share == null ? 0 : share.used();
    }

    long inUse() {
        resume();
        return shares.values().stream().mapToLong(Share::used).sum();
    }

    private synchronized void resume() {
        interestedUntil = System.nanoTime() + INTEREST.toNanos();
        if (!sampling) {
            scheduleNext();
        }
    }

    private synchronized void scheduleNext() {
        sampling = System.nanoTime() - interestedUntil < 0
                && shares.values().stream().mapToLong(Share::limit).sum() >= threshold;
        if (sampling) {
            var _ = Threads.TIMER.schedule(
                    () -> Threads.BLOCKING.execute(this::sample), PAUSE.toNanos(), TimeUnit.NANOSECONDS);
        }
    }

    private void sample() {
        try (var questions = Executors.newVirtualThreadPerTaskExecutor()) {
            for (var container : shares.keySet()) {
                questions.execute(() -> {
                    long used = container.memoryInUse();
                    shares.computeIfPresent(container, (_, share) -> new Share(share.limit(), used));
                });
            }
        } finally {
            scheduleNext();
        }
    }
}
