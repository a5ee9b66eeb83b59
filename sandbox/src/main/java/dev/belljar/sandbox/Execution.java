package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.Cancellation;
import dev.belljar.sandbox.Ending.Exit;
import dev.belljar.sandbox.OutputListener.Channel;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** The host's side of one program or cell, on any back end: its stdin, its limits, and the cause of its end. */
final class Execution {
    /** How long the sandbox has to kill the program and hand over its last output, before it is killed too. */
    private static final Duration GRACE = Duration.ofSeconds(2);

    /** A rollback gives up sooner than this: see guest/belljar_keeper/keeper.py. */
    private static final Duration ROLLBACK_GRACE = Duration.ofSeconds(20);

    /** So much fits in any pipe. */
    private static final int PIPE_BUF = 4096;

    private static final int STDIN_CHUNK = 32 * 1024;

    private final Guest guest;
    private final Worker worker;
    private final Program program;
    private final Deadline deadline;
    private final Map<Channel, Long> printed = new EnumMap<>(Channel.class);
    private Usage before;

    /** @param before the sandbox's counters */
    Execution(Guest guest, Worker worker, Usage before, Program program) {
        this.guest = guest;
        this.worker = worker;
        this.before = before;
        this.program = program;
        this.deadline = new Deadline(guest, worker, program.cell().isPresent() ? ROLLBACK_GRACE : GRACE);
    }

    Outcome run(Limits limits, FairClock.Probe probe, OutputListener listener, Cancellation cancellation)
            throws IOException {
        try (deadline) {
            try {
                start(limits, probe, cancellation);
                try (var _ = program.cpuLimit().map(this::watchCpu).orElse(null)) {
                    return conclude(
                            worker.await((channel, bytes) -> pass(listener, channel, bytes), deadline::mainEnded));
                }
            } catch (IOException e) {
                return afterSandboxDied(e);
            }
        }
    }

    private void start(Limits limits, FairClock.Probe probe, Cancellation cancellation) throws IOException {
        byte[] stdin = program.stdin().getBytes(UTF_8);
        boolean atOnce = program.moreStdin().isEmpty() && (limits.judged() || stdin.length <= PIPE_BUF);
        if (atOnce) {
            try (var _ = stdin.length > PIPE_BUF ? new Alarm(Sandbox.TRANSFER_LIMIT, guest::kill) : null) {
                worker.supply(stdin, true);
            }
        }
        var clock = limits.judged() ? new FairClock(probe, before.cpu(), limits.cores()) : null;
        deadline.start(program, Optional.ofNullable(clock), cancellation);
        if (!atOnce) {
            Threads.BLOCKING.execute(() -> feed(stdin, program.moreStdin().orElseGet(InputStream::nullInputStream)));
        }
    }

    private void feed(byte[] first, InputStream more) {
        byte[] chunk = new byte[STDIN_CHUNK];
        try {
            worker.supply(first, false);
            for (int length; (length = readOrEnd(more, chunk)) >= 0; ) {
                worker.supply(Arrays.copyOf(chunk, length), false);
            }
            worker.supply(new byte[0], true);
        } catch (IOException e) {
            // The program has ended, or closed its stdin.
        }
    }

    private static int readOrEnd(InputStream stdin, byte[] chunk) {
        try {
            return stdin.read(chunk);
        } catch (IOException e) {
            return -1; // A closed stdin reads as an empty one.
        }
    }

    private CpuWatch watchCpu(Duration limit) {
        return new CpuWatch(guest, before.cpu(), limit, () -> deadline.stop(EndedBy.TIMEOUT));
    }

    private void pass(OutputListener listener, Channel channel, byte[] bytes) {
        listener.output(channel, bytes);
        long limit = program.outputLimit().bytes();
        if (program.stopsAtOutputLimit()) {
            long total = printed.merge(channel, (long) bytes.length, Long::sum);
            if (total > limit && total - bytes.length <= limit) {
                Threads.BLOCKING.execute(() -> deadline.stop(EndedBy.SIGNAL));
            }
        }
    }

    private Outcome conclude(Ending ending) throws IOException {
        var duration = deadline.elapsed();
        before = ending.before() == null ? before : ending.before().toUsage();
        var usage = (ending.usage() == null ? guest.usage() : ending.usage().toUsage()).since(before);
        var leftovers = Objects.requireNonNullElse(ending.leftovers(), Leftovers.NONE);
        var session = program.cell().map(_ -> report(ending));
        boolean isLost =
                session.filter(report -> report.state() == Cell.State.LOST).isPresent();
        if (isLost) {
            guest.kill();
        } else if (session.isPresent() && ending.exit() == null) {
            // A cell that answered has had its effect, even if its time ran out as the answer travelled.
            return new Outcome(0, EndedBy.EXIT, duration, usage, leftovers, session);
        }
        // A lost session must not read as a cell that passed.
        var exit = isLost && ending.exit() == null ? Exit.KILLED : ending.requireExit();
        // Even if it ended by itself a moment after it was stopped.
        var stopped = deadline.stoppedFor();
        int code = stopped.isPresent() ? Exit.KILLED.code() : exit.code();
        // The victim was the main process, or a command whose status a shell passed on.
        boolean starved = usage.memoryKills() > 0 && code == Exit.KILLED.code();
        var cause = stopped.orElse(starved ? EndedBy.MEMORY : exit.signal() == 0 ? EndedBy.EXIT : EndedBy.SIGNAL);
        return new Outcome(code, cause, duration, usage, leftovers, session);
    }

    private Cell.Report report(Ending ending) {
        var state = ending.state();
        return state == null || state == Cell.State.LOST || worker.reply().isEmpty()
                ? Cell.Report.LOST
                : new Cell.Report(state, worker.reply(), Objects.requireNonNullElse(ending.warnings(), List.of()));
    }

    /** This is a result only where the cause is known from outside: we killed it, or the memory limit did. */
    private Outcome afterSandboxDied(IOException failure) throws IOException {
        var duration = deadline.elapsed();
        var stopped = deadline.stoppedFor();
        guest.kill();
        var usage = guest.usage().since(before);
        // A supervisor that could still give its own reason was not killed for memory. Nor was one that went with its
        // template: the count is then of a child that the program had outlived.
        if (stopped.isEmpty() && (usage.memoryKills() <= 0 || failure instanceof GuestFailure || guest.lostItsHost())) {
            throw failure;
        }
        var session = program.cell().map(_ -> Cell.Report.LOST);
        return new Outcome(
                Exit.KILLED.code(), stopped.orElse(EndedBy.MEMORY), duration, usage, Leftovers.NONE, session);
    }
}
