package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.Cancellation;
import dev.belljar.sandbox.CellOutcome.State;
import dev.belljar.sandbox.OutputListener.Channel;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The host's side of one cell. The session's state is the supervisor's word, and the reply only the interpreter's. */
final class CellExecution {
    /** A rollback gives up sooner than this: see runtimes/belljar_session/keeper.py. */
    private static final Duration GRACE = Duration.ofSeconds(20);

    private static final Messages.Exited KILLED = new Messages.Exited(0, 9, null, null);

    private final Guest guest;
    private final Wire wire;
    private final Cell cell;
    private final Deadline deadline;

    private Usage before;
    private Usage after;
    private Optional<Answer> answer = Optional.empty();

    /** @param earlier the counters as they were last known */
    CellExecution(Guest guest, Wire wire, Usage earlier, Cell cell) {
        this.guest = guest;
        this.wire = wire;
        this.cell = cell;
        this.before = earlier;
        this.after = earlier;
        this.deadline = new Deadline(guest, wire, GRACE);
    }

    CellOutcome run(OutputListener listener, Cancellation cancellation) throws IOException {
        try (deadline) {
            try {
                if (!guest.duties().contains(Guest.Duty.METER)) {
                    before = guest.usage();
                }
                deadline.start(frames(), cell.timeout(), cancellation);
                var ended = relay(listener);
                if (ended.before() != null) {
                    before = ended.before().toUsage();
                }
                if (ended.state() == State.KEPT && answer.isEmpty()) {
                    deadline.sendUnlessFinished(Frame.empty(Frame.Kind.REJECT));
                    ended = relay(listener);
                }
                return conclude(ended);
            } catch (IOException e) {
                return lost(deadline.afterSupervisorDied(e, before));
            }
        }
    }

    /** The counters at the cell's end. */
    Usage counters() {
        return after;
    }

    private List<Frame> frames() {
        var frames = new ArrayList<>(Wire.split(Frame.Kind.CODE, cell.code().getBytes(UTF_8)));
        frames.add(Frame.json(
                Frame.Kind.CELL,
                new Messages.CellStart(
                        cell.action().name().toLowerCase(Locale.ROOT),
                        cell.restricted(),
                        cell.outputLimit().bytes(),
                        deadline.backstopSeconds(cell.timeout()))));
        return frames;
    }

    private Messages.CellEnded relay(OutputListener listener) throws IOException {
        while (true) {
            var frame = wire.receive();
            switch (frame.kind()) {
                case STDOUT -> listener.output(Channel.STDOUT, frame.payload());
                case STDERR -> listener.output(Channel.STDERR, frame.payload());
                case REPLY -> answer = Answer.parse(frame.payload());
                default -> {
                    return frame.expect(Frame.Kind.CELL_ENDED).as(Messages.CellEnded.class);
                }
            }
        }
    }

    private CellOutcome conclude(Messages.CellEnded ended) {
        after = ended.usage() == null ? guest.usage() : ended.usage().toUsage();
        var usage = after.since(before);
        boolean isLost = ended.state() == State.LOST || answer.isEmpty();
        // A lost session is killed here, and must not read as a cell that passed.
        var exit = isLost && ended.exit() == null ? KILLED : ended.exit();
        // A cell that answered has had its effect, even if its time ran out as the answer travelled.
        boolean failed = answer.filter(given -> given.reply().error() != null).isPresent();
        var outcome = exit == null
                ? new Outcome(failed ? 1 : 0, EndedBy.EXIT, deadline.elapsed(), usage)
                : deadline.afterExit(exit.status(), exit.signal(), usage);
        if (isLost) {
            return lost(outcome);
        }
        var given = answer.get();
        return new CellOutcome(
                outcome.leaving(ended.leftovers()),
                ended.state(),
                Optional.of(given.replyWith(ended.warnings())),
                ended.state() == State.ROLLED_BACK ? given.closedFiles() : List.of());
    }

    private CellOutcome lost(Outcome outcome) {
        guest.kill();
        return new CellOutcome(outcome, State.LOST, Optional.empty(), List.of());
    }
}
