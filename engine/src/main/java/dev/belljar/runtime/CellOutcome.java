package dev.belljar.runtime;

import dev.belljar.core.Cancellation;
import dev.belljar.sandbox.Cell;
import dev.belljar.sandbox.Outcome;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.Program;
import dev.belljar.sandbox.Sandbox;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * How a cell ended, and what became of the session.
 *
 * @param reply after a rollback, only the variables and warnings of the session as it is now
 * @param closedFiles the files that were open for writing, and that a rollback closed unflushed
 */
public record CellOutcome(Outcome outcome, Cell.State state, Optional<CellReply> reply, List<String> closedFiles) {
    private static final int KILLED = 128 + 9;

    /** Runs a cell, and has it rolled back if its interpreter's answer is malformed. */
    public static CellOutcome run(Sandbox sandbox, Program cell, OutputListener listener, Cancellation cancellation)
            throws IOException {
        var outcome = sandbox.run(cell, listener, cancellation);
        var report = outcome.session().orElseThrow();
        var answer = report.answer().flatMap(CellAnswer::parse);
        if (answer.isEmpty() && report.state() == Cell.State.KEPT) {
            var reject = new Cell(Cell.Action.REJECT, true).of("", cell.timeout(), cell.outputLimit());
            outcome = including(outcome, sandbox.run(reject, listener, cancellation));
            report = outcome.session().orElseThrow();
            answer = report.answer().flatMap(CellAnswer::parse);
        }
        if (answer.isEmpty()) {
            var lost = report.state() == Cell.State.LOST ? outcome : with(outcome, KILLED, Cell.Report.LOST);
            return new CellOutcome(lost, Cell.State.LOST, Optional.empty(), List.of());
        }
        boolean kept = report.state() == Cell.State.KEPT;
        return new CellOutcome(
                kept && answer.get().reply().error() != null ? with(outcome, 1, report) : outcome,
                report.state(),
                Optional.of(answer.get().replyWith(report.warnings())),
                kept ? List.of() : answer.get().closedFiles());
    }

    private static Outcome including(Outcome cell, Outcome rollback) {
        return new Outcome(
                rollback.exitCode(),
                rollback.endedBy(),
                cell.duration().plus(rollback.duration()),
                cell.usage().plus(rollback.usage()),
                rollback.leftovers(),
                rollback.session());
    }

    private static Outcome with(Outcome outcome, int code, Cell.Report report) {
        return new Outcome(
                code, outcome.endedBy(), outcome.duration(), outcome.usage(), outcome.leftovers(), Optional.of(report));
    }
}
