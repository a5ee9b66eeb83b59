package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.Cancellation;
import dev.belljar.sandbox.OutputListener.Channel;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The host's side of one run. The deadline and the cause of death are decided here, outside the sandbox. */
final class Execution {
    /** How long the supervisor has to kill the program and hand over its last output, before it is killed too. */
    private static final Duration GRACE = Duration.ofSeconds(2);

    private static final int STDIN_CHUNK = 32 * 1024;

    private final Guest guest;
    private final Wire wire;
    private final Usage before;
    private final Program program;

    private long startedAt;
    private @Nullable EndedBy stoppedFor;
    private @Nullable Alarm hardKill;
    private boolean finished;

    Execution(Guest guest, Wire wire, Usage before, Program program) {
        this.guest = guest;
        this.wire = wire;
        this.before = before;
        this.program = program;
    }

    Outcome run(OutputListener listener, Cancellation cancellation) throws IOException {
        startedAt = System.nanoTime();
        try (var _ = new Alarm(program.timeout(), () -> stop(EndedBy.TIMEOUT))) {
            start();
            // Only now, for a KILL that overtook the START would be ignored.
            try (var _ = cancellation.onCancel(() -> Threads.BLOCKING.execute(() -> stop(EndedBy.CANCEL)))) {
                return afterExit(relay(listener));
            }
        } catch (IOException e) {
            return afterSupervisorDied(e);
        } finally {
            finish();
        }
    }

    private void start() throws IOException {
        var frames = new ArrayList<>(Wire.split(Frame.Kind.CODE, program.code().getBytes(UTF_8)));
        frames.addAll(Wire.split(Frame.Kind.INPUT, program.stdin().getBytes(UTF_8)));
        frames.add(Frame.json(
                Frame.Kind.START,
                new Messages.Start(
                        program.outputLimit().bytes(), program.moreStdin().isPresent())));
        wire.send(frames);
    }

    private Messages.Exited relay(OutputListener listener) throws IOException {
        while (true) {
            var frame = wire.receive();
            switch (frame.kind()) {
                case STDOUT -> listener.output(Channel.STDOUT, frame.payload());
                case STDERR -> listener.output(Channel.STDERR, frame.payload());
                case WANT_STDIN -> program.moreStdin().ifPresent(in -> Threads.BLOCKING.execute(() -> feed(in)));
                default -> {
                    return frame.expect(Frame.Kind.EXITED).as(Messages.Exited.class);
                }
            }
        }
    }

    private void feed(InputStream stdin) {
        byte[] chunk = new byte[STDIN_CHUNK];
        int length;
        try {
            length = Math.max(0, stdin.read(chunk));
        } catch (IOException e) {
            length = 0; // A closed stdin reads as an empty one.
        }
        sendUnlessFinished(new Frame(Frame.Kind.STDIN, Arrays.copyOf(chunk, length)));
    }

    private void stop(EndedBy cause) {
        synchronized (this) {
            if (finished || stoppedFor != null) {
                return;
            }
            stoppedFor = cause;
            hardKill = new Alarm(GRACE, guest::kill);
        }
        sendUnlessFinished(Frame.empty(Frame.Kind.KILL));
    }

    private void sendUnlessFinished(Frame frame) {
        synchronized (this) {
            if (finished) {
                return;
            }
        }
        try {
            wire.send(List.of(frame));
        } catch (IOException e) {
            guest.kill(); // The reading side reports it.
        }
    }

    private Outcome afterExit(Messages.Exited exited) {
        var duration = elapsed();
        var metered = exited.usage();
        var usage = (metered == null ? guest.usage() : metered.toUsage()).since(before);
        int exitCode = exited.signal() == 0 ? exited.status() : 128 + exited.signal();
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
            cause = exited.signal() == 0 ? EndedBy.EXIT : EndedBy.SIGNAL;
        }
        return new Outcome(exitCode, cause, duration, usage);
    }

    /** This is a result only where the cause is known from outside: we killed it, or the memory limit did. */
    private Outcome afterSupervisorDied(IOException failure) throws IOException {
        var duration = elapsed();
        var stopped = stoppedFor();
        guest.kill();
        var usage = guest.usage().since(before);
        // A supervisor that could still give its own reason was not killed for memory.
        if (stopped == null && (usage.memoryKills() <= 0 || failure instanceof GuestFailure)) {
            throw failure;
        }
        return new Outcome(Outcome.KILLED, stopped == null ? EndedBy.MEMORY : stopped, duration, usage);
    }

    private synchronized @Nullable EndedBy stoppedFor() {
        return stoppedFor;
    }

    private synchronized void finish() {
        finished = true;
        if (hardKill != null) {
            hardKill.close();
        }
    }

    private Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - startedAt);
    }
}
