package dev.belljar.sandbox;

import dev.belljar.core.Cancellation;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Stops one call when its time is up or its caller gives up, and names the cause of its end, from outside the sandbox. */
final class Deadline implements AutoCloseable {
    private final Guest guest;
    private final Wire wire;
    private final Duration grace;
    private final long startedAt = System.nanoTime();

    /** Held while sending, so that nothing of this call overtakes its start or strays into the next call. */
    private final Object sending = new Object();

    private @Nullable Alarm timeout;
    private Cancellation.@Nullable Registration onCancel;
    private @Nullable EndedBy stoppedFor;
    private @Nullable Alarm hardKill;
    private boolean finished;
    private @Nullable Duration mainTook;

    /** @param grace how long the supervisor has to end a call that is stopped, before it is killed too */
    Deadline(Guest guest, Wire wire, Duration grace) {
        this.guest = guest;
        this.wire = wire;
        this.grace = grace;
    }

    void start(List<Frame> frames, Duration limit, Cancellation cancellation) throws IOException {
        synchronized (sending) {
            timeout = new Alarm(limit, () -> stop(EndedBy.TIMEOUT));
            onCancel = cancellation.onCancel(() -> Threads.BLOCKING.execute(() -> stop(EndedBy.CANCEL)));
            wire.send(frames);
        }
    }

    /** When a guest that may be out of reach should end itself: just after it would have been killed from outside. */
    @Nullable
    Double backstopSeconds(Duration limit) {
        return guest.duties().contains(Guest.Duty.BACKSTOP)
                ? limit.plus(grace).plusSeconds(1).toMillis() / 1000.0
                : null;
    }

    /** The program has kept its deadline. What it left running is the supervisor's to end, within the grace. */
    void mainEnded() {
        if (mainTook == null && timeout != null) {
            mainTook = elapsed();
            timeout.close();
            timeout = new Alarm(grace, () -> stop(EndedBy.TIMEOUT));
        }
    }

    void sendUnlessFinished(Frame frame) {
        synchronized (sending) {
            try {
                if (!finished) {
                    wire.send(List.of(frame));
                }
            } catch (IOException e) {
                guest.kill(); // The reading side reports it.
            }
        }
    }

    Outcome afterExit(int status, int signal, Usage usage) {
        int exitCode = signal == 0 ? status : 128 + signal;
        var stopped = stoppedFor();
        EndedBy cause;
        if (stopped != null) {
            // Even if it ended by itself a moment later: only the host's clock is believed.
            cause = stopped;
            exitCode = Outcome.KILLED;
        } else if (usage.memoryKills() > 0 && exitCode == Outcome.KILLED) {
            // The victim was the main process, or a command whose status a shell passed on.
            cause = EndedBy.MEMORY;
        } else {
            cause = signal == 0 ? EndedBy.EXIT : EndedBy.SIGNAL;
        }
        return new Outcome(exitCode, cause, elapsed(), usage);
    }

    /** This is a result only where the cause is known from outside: we killed it, or the memory limit did. */
    Outcome afterSupervisorDied(IOException failure, Usage before) throws IOException {
        var duration = elapsed();
        var stopped = stoppedFor();
        guest.kill();
        var usage = guest.usage().since(before);
        // A supervisor that could still give its own reason was not killed for memory. Nor was one that went with its
        // template: the count is then of a child that the program had outlived.
        if (stopped == null && (usage.memoryKills() <= 0 || failure instanceof GuestFailure || guest.lostItsHost())) {
            throw failure;
        }
        return new Outcome(Outcome.KILLED, stopped == null ? EndedBy.MEMORY : stopped, duration, usage);
    }

    Duration elapsed() {
        return mainTook != null ? mainTook : Duration.ofNanos(System.nanoTime() - startedAt);
    }

    @Override
    public void close() {
        if (timeout != null) {
            timeout.close();
        }
        if (onCancel != null) {
            onCancel.close();
        }
        synchronized (sending) {
            synchronized (this) {
                finished = true;
                if (hardKill != null) {
                    hardKill.close();
                }
            }
        }
    }

    /** It may block. */
    void stop(EndedBy cause) {
        synchronized (this) {
            if (finished || stoppedFor != null) {
                return;
            }
            stoppedFor = cause;
            hardKill = new Alarm(grace, guest::kill);
        }
        sendUnlessFinished(Frame.empty(Frame.Kind.KILL));
    }

    private synchronized @Nullable EndedBy stoppedFor() {
        return stoppedFor;
    }
}
