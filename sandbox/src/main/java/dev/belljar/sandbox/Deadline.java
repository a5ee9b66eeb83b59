package dev.belljar.sandbox;

import dev.belljar.core.Cancellation;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Stops one call when its time is up or its caller gives up, and remembers why. Only the host's clock is believed. A
 * program with a CPU limit is being judged, so its time goes by a {@link FairClock} where the back end allows one.
 */
final class Deadline implements AutoCloseable {
    /** For what a program leaves running. */
    private static final Duration TO_FINISH = Duration.ofMillis(500);

    private final Guest guest;
    private final Worker worker;
    private final Duration grace;

    /** Held while the worker is started, so that no kill overtakes that. */
    private final Object starting = new Object();

    private long startedAt = System.nanoTime();
    private @Nullable Duration mainTook;
    private @Nullable Alarm timeout;
    private @Nullable Alarm nextLook;
    private Cancellation.@Nullable Registration onCancel;
    private @Nullable EndedBy stoppedFor;
    private @Nullable Alarm hardKill;
    private boolean finished;

    /** @param grace how long the sandbox has to end a call that is stopped, before it is killed as a whole */
    Deadline(Guest guest, Worker worker, Duration grace) {
        this.guest = guest;
        this.worker = worker;
        this.grace = grace;
    }

    /** @param clock stands in for the wall clock, up to its {@link FairClock#longest} */
    void start(Program program, Optional<FairClock> clock, Cancellation cancellation) throws IOException {
        var limit = clock.isPresent() ? FairClock.longest(program.timeout()) : program.timeout();
        // Just after it would have been killed from outside.
        var backstop = Optional.of(limit.plus(TO_FINISH).plus(grace).plusSeconds(1))
                .filter(_ -> guest.duties().contains(Guest.Duty.BACKSTOP));
        synchronized (starting) {
            startedAt = System.nanoTime();
            timeout = new Alarm(limit, () -> stop(EndedBy.TIMEOUT));
            clock.ifPresent(fair -> lookWithin(program.timeout(), fair, program.timeout()));
            onCancel = cancellation.onCancel(() -> Threads.BLOCKING.execute(() -> stop(EndedBy.CANCEL)));
            worker.start(program, backstop);
        }
    }

    private synchronized void lookWithin(Duration time, FairClock clock, Duration limit) {
        if (isRunning()) {
            nextLook = new Alarm(Collections.min(List.of(time, FairClock.INTERVAL)), () -> look(clock, limit));
        }
    }

    private void look(FairClock clock, Duration limit) {
        try {
            var left = isRunning() ? clock.left(limit) : limit;
            if (left.isPositive()) {
                lookWithin(left, clock, limit);
            } else if (isRunning()) {
                stop(EndedBy.TIMEOUT);
            }
        } catch (IOException e) {
            // The sandbox has failed, and the reading side reports it.
        }
    }

    private synchronized boolean isRunning() {
        return !finished && mainTook == null;
    }

    /** The program has kept its deadline, and what it left running gets one of its own. */
    synchronized void mainEnded() {
        if (mainTook == null && timeout != null) {
            mainTook = elapsed();
            timeout.close();
            timeout = new Alarm(TO_FINISH, () -> stop(null));
        }
    }

    /** It may block. With no cause, the program's own exit stands. */
    void stop(@Nullable EndedBy cause) {
        synchronized (this) {
            if (finished || hardKill != null) {
                return;
            }
            stoppedFor = cause;
            hardKill = new Alarm(grace, guest::kill);
        }
        synchronized (starting) {
            try {
                worker.kill();
            } catch (IOException e) {
                guest.kill(); // The reading side reports it.
            }
        }
    }

    synchronized Optional<EndedBy> stoppedFor() {
        return Optional.ofNullable(stoppedFor);
    }

    Duration elapsed() {
        return mainTook != null ? mainTook : Duration.ofNanos(System.nanoTime() - startedAt);
    }

    @Override
    public synchronized void close() {
        finished = true;
        if (timeout != null) {
            timeout.close();
        }
        if (onCancel != null) {
            onCancel.close();
        }
        if (nextLook != null) {
            nextLook.close();
        }
        if (hardKill != null) {
            hardKill.close();
        }
    }
}
