package dev.belljar.sandbox;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps sandboxes ready for each profile, as many as its {@link Demand} asks. A sandbox leaves the pool once and never returns.
 * Starting and removing them both happen off the caller's path.
 */
public final class Pool implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Pool.class);

    /** Beyond this many sandboxes awaiting removal, callers remove their own. */
    private static final int MAX_RETIRING = 16;

    /** How long the sandboxes that a burst has added may go unused. */
    private static final Duration PERIOD = Duration.ofSeconds(2);

    // Starting or removing a sandbox takes more CPU than a short run, so both let the run and its reply go first.
    private static final Duration AFTER_SHORT_RUN = Duration.ofMillis(10);
    private static final Duration AFTER_REPLY = Duration.ofMillis(2);

    /** A sandbox on loan. Closing the lease destroys it. */
    public final class Lease implements AutoCloseable {
        private final Profile profile;
        private final Sandbox sandbox;

        private Lease(Profile profile, Sandbox sandbox) {
            this.profile = profile;
            this.sandbox = sandbox;
        }

        public Sandbox sandbox() {
            return sandbox;
        }

        @Override
        public void close() {
            retire(sandbox);
            fillSoon(profile, AFTER_REPLY);
        }
    }

    private static final class ReadyQueue {
        final Deque<Sandbox> ready = new ArrayDeque<>();
        final Demand demand;
        boolean filling;

        ReadyQueue(int size) {
            demand = new Demand(size);
        }
    }

    private final Backend backend;
    private final int size;
    private final Duration period;
    private final Map<Profile, ReadyQueue> queues = new HashMap<>();
    /** Rises at each {@link #discard}, which so covers the sandboxes that are still starting. */
    private int generation;

    private int retiring;
    private boolean closed;

    /** @param size how many are kept for each profile at the least */
    public Pool(Backend backend, int size) {
        this(backend, size, PERIOD);
    }

    Pool(Backend backend, int size, Duration period) {
        this.backend = backend;
        this.period = period;
        this.size = size;
    }

    /** Takes a ready sandbox, or starts one if none is. */
    public Lease take(Profile wanted) throws IOException {
        return take(wanted, false);
    }

    /** The same, but with {@code leaveOne} the last ready sandbox stays for another caller. */
    public Lease take(Profile wanted, boolean leaveOne) throws IOException {
        // With no pool the process makes a run or two, and importing beforehand would cost more than it saves.
        var profile = wanted.withPreload(size > 0 ? backend.preload(wanted) : Profile.Preload.NOTHING);
        var ready = poll(profile, leaveOne);
        if (ready != null) {
            if (ready.isAlive()) {
                fillSoon(profile, AFTER_SHORT_RUN);
                return new Lease(profile, ready);
            }
            retire(ready);
            discard();
        }
        var lease = new Lease(profile, Sandbox.start(backend, profile));
        if (profile.isKept()) {
            // Its lease may last for hours, and the next session should not wait for that.
            var _ = Threads.TIMER.schedule(() -> fill(profile), AFTER_SHORT_RUN.toNanos(), TimeUnit.NANOSECONDS);
        }
        return lease;
    }

    /** Keeps sandboxes ready for calls that want this profile. It must not want libraries, which take long to load. */
    public void warm(Profile wanted) {
        fill(wanted.withPreload(backend.preload(wanted)));
    }

    /** Begins to fill the profile's queue. After a failure it stays as it is until the next call. */
    public synchronized void fill(Profile profile) {
        if (closed) {
            return;
        }
        var queue = queues.computeIfAbsent(profile, _ -> new ReadyQueue(size));
        if (!queue.filling && queue.ready.size() < queue.demand.wanted()) {
            queue.filling = true;
            int startedIn = generation;
            Threads.BLOCKING.execute(() -> addOne(profile, queue, startedIn));
        }
    }

    /** Begins to fill every queue that has been used. */
    public synchronized void refill() {
        List.copyOf(queues.keySet()).forEach(this::fill);
    }

    /** Whether a ready sandbox has died, as they do with their template or their engine. */
    public synchronized boolean hasDead() {
        return queues.values().stream().flatMap(queue -> queue.ready.stream()).anyMatch(sandbox -> !sandbox.isAlive());
    }

    /** Removes all ready sandboxes. What killed one may be killing the others, which look alive until it is done. */
    public synchronized void discard() {
        generation++;
        for (var queue : queues.values()) {
            queue.ready.forEach(sandbox -> Threads.BLOCKING.execute(sandbox::close));
            queue.ready.clear();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        discard();
        queues.clear();
    }

    private synchronized void fillSoon(Profile profile, Duration delay) {
        var queue = queues.get(profile);
        if (queue == null || queue.ready.isEmpty()) {
            fill(profile);
        } else {
            var _ = Threads.TIMER.schedule(() -> fill(profile), delay.toNanos(), TimeUnit.NANOSECONDS);
        }
    }

    private synchronized @Nullable Sandbox poll(Profile profile, boolean leaveOne) {
        var queue = queues.get(profile);
        if (queue == null || (leaveOne && queue.ready.size() == 1)) {
            return null;
        }
        var sandbox = queue.ready.poll();
        if (sandbox != null) {
            queue.demand.served(queue.ready.size());
        } else {
            boolean wasRaised = queue.demand.isRaised();
            queue.demand.missed();
            if (!wasRaised) {
                reviewLater(queue);
            }
        }
        return sandbox;
    }

    /** No timer runs for a queue that is at its least. */
    private void reviewLater(ReadyQueue queue) {
        if (queue.demand.isRaised() && !closed) {
            var _ = Threads.TIMER.schedule(() -> review(queue), period.toNanos(), TimeUnit.NANOSECONDS);
        }
    }

    private synchronized void review(ReadyQueue queue) {
        queue.demand.endPeriod();
        while (queue.ready.size() > queue.demand.wanted()) {
            Threads.BLOCKING.execute(queue.ready.remove()::close);
        }
        reviewLater(queue);
    }

    /** Spare sandboxes must not take the memory for want of which calls are refused. */
    private boolean hasRoom(ReadyQueue queue) {
        synchronized (this) {
            if (queue.ready.size() < size) {
                return true;
            }
        }
        return !backend.usesMoreMemoryThan(backend.totalMemory().bytes() / 4 * 3);
    }

    private void addOne(Profile profile, ReadyQueue queue, int startedIn) {
        Sandbox sandbox = null;
        try {
            sandbox = hasRoom(queue) ? Sandbox.start(backend, profile) : null;
        } catch (IOException | RuntimeException e) {
            // The next call starts its own sandbox, and meets the cause if it is still there.
            LOG.debug("No {} sandbox could be made ready", profile.language().wireName(), e);
        }
        synchronized (this) {
            queue.filling = false;
            if (sandbox != null && startedIn == generation && queue.ready.size() < queue.demand.wanted()) {
                queue.ready.add(sandbox);
                fill(profile);
                return;
            }
            if (startedIn != generation) {
                fill(profile);
            }
        }
        if (sandbox != null) {
            sandbox.close();
        }
    }

    private void retire(Sandbox sandbox) {
        if (!claimRetirement()) {
            sandbox.close();
            return;
        }
        var _ = new Alarm(AFTER_REPLY, () -> {
            try {
                sandbox.close();
            } finally {
                synchronized (this) {
                    retiring--;
                }
            }
        });
    }

    private synchronized boolean claimRetirement() {
        if (closed || retiring >= MAX_RETIRING) {
            return false;
        }
        retiring++;
        return true;
    }
}
