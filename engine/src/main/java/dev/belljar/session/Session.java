package dev.belljar.session;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.ledger.Order;
import dev.belljar.project.Project;
import dev.belljar.project.Removals;
import dev.belljar.project.Selection;
import dev.belljar.run.CellResult;
import dev.belljar.run.Interpreter;
import dev.belljar.run.ProjectWork;
import dev.belljar.sandbox.Cell;
import dev.belljar.sandbox.CellOutcome;
import dev.belljar.sandbox.OutputListener;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** One notebook. It takes one call at a time, and each reply is true about its state. */
final class Session implements AutoCloseable {
    private static final int LONGEST_CHARACTER = 4;

    /** @param changedFiles the run's id, if it did */
    private record Undoable(String code, Optional<String> changedFiles) {}

    private final Interpreter interpreter;
    private final SessionLimits limits;
    private final Function<String, Project> projects;
    private final History history = new History();
    private volatile Optional<Binding> binding = Optional.empty();
    private List<String> variables = List.of();
    private Optional<Undoable> last = Optional.empty();

    /** Why an earlier state has gone, until a reply has said so. */
    private Optional<String> untoldLoss = Optional.empty();

    private boolean hasState;

    Session(Interpreter interpreter, SessionLimits limits, Function<String, Project> projects) {
        this.interpreter = interpreter;
        this.limits = limits;
        this.projects = projects;
    }

    Optional<Binding> binding() {
        return binding;
    }

    boolean hasState() {
        return hasState;
    }

    void lose(String why) {
        interpreter.close();
        hasState = false;
        variables = List.of();
        last = Optional.empty();
        untoldLoss = Optional.of(why);
    }

    Answer answer(Command command, Request request, Binding next, OutputListener listener, Cancellation cancellation) {
        if (!interpreter.isLive()) {
            if (hasState) {
                lose("its sandbox ended between calls");
            }
            interpreter.close();
        }
        boolean upgrade = binding.isPresent() && binding.get().mode() != next.mode();
        var loss = untoldLoss;
        var answer = attempt(command, request, next, listener, cancellation);
        binding = Optional.of(next);
        variables = answer.variables();
        if (!(command instanceof Command.ShowHistory)) {
            history.add(request.code(), answer.error().isEmpty());
        }
        if (answer.state() == State.LOST) {
            lose("an earlier call ended it");
        }
        // A caller who has cancelled will not read this reply.
        if (!cancellation.isCancelled()) {
            untoldLoss = Optional.empty();
        }
        if (next.mode() == Mode.RESTRICTED
                && (request.project().isPresent() || request.inputs().isPresent())) {
            answer = answer.warnedOf(
                    "Restricted mode has no project files, so project and input_files did nothing. Use mode: \"full\".");
        }
        if (upgrade) {
            answer = answer.warnedOf(
                    loss.isEmpty() && answer.state() != State.LOST
                            ? "The session is in full mode from now on. Its variables survived."
                            : "The session is in full mode from now on. Its variables did not survive.");
        }
        return record(request.order(), next, loss.isPresent() ? answer.afterLoss(loss.get()) : answer);
    }

    @Override
    public void close() {
        interpreter.close();
    }

    private Answer record(Order order, Binding used, Answer answer) {
        var project = used.project().map(projects);
        project.ifPresent(its -> order.claim().ifPresent(claim -> claim.concerns(its)));
        return answer.with(interpreter.record(order, project, answer.work(), answer.afterOutput()));
    }

    private Answer attempt(
            Command command, Request request, Binding next, OutputListener listener, Cancellation cancellation) {
        try {
            return switch (command) {
                case Command.Inside(var action) -> inside(action, request, next, listener, cancellation);
                case Command.Undo() -> undo(request, next, cancellation);
                case Command.ShowHistory(int count) -> say(history.show(count), next, cancellation);
                case Command.Help() -> say(Command.HELP, next, cancellation);
                case Command.Close() ->
                    Answer.said(
                            interpreter.nothing(cancellation),
                            next.mode(),
                            State.LOST,
                            List.of(),
                            "The session is closed.");
                case Command.Mistake(String message) ->
                    Answer.misused(interpreter.nothing(cancellation), next.mode(), variables, message);
            };
        } catch (BelljarException e) {
            if (!hasState || interpreter.isLive()) {
                throw e;
            }
            lose("its sandbox failed during an earlier call");
            throw new BelljarException(
                    e.code(),
                    "The session's state is lost, and the next call begins with no variables. " + e.getMessage(),
                    e);
        }
    }

    private Answer inside(
            Cell.Action action, Request request, Binding next, OutputListener listener, Cancellation cancellation) {
        var cell = run(action, request, next, listener, cancellation);
        hasState = true;
        if (action == Cell.Action.RUN || action == Cell.Action.CLEAR) {
            var work = cell.result();
            var changedFiles =
                    Optional.of(work.run().runId()).filter(_ -> !work.files().isEmpty());
            last = Optional.of(new Undoable(History.oneLine(request.code()), changedFiles))
                    .filter(_ -> cell.state() == CellOutcome.State.KEPT);
        }
        return Answer.of(cell, next.mode(), request.persistent());
    }

    private Answer undo(Request request, Binding next, Cancellation cancellation) {
        if (last.isEmpty()) {
            return say(
                    "There is nothing to undo: only the last call can be undone, once, and not if it was rolled back.",
                    next,
                    cancellation);
        }
        var undone = last.get();
        var cell = run(Cell.Action.UNDO, request, next, OutputListener.NONE, cancellation);
        last = Optional.empty();
        var run = cell.result().run();
        if (cell.reply().isEmpty() || run.exitCode() != 0) {
            return Answer.of(cell, next.mode(), true);
        }
        if (cell.state() != CellOutcome.State.ROLLED_BACK) {
            return Answer.misused(
                    run, next.mode(), variables, "The last call cannot be undone: the copy from before it has gone.");
        }
        var reply = cell.reply().get();
        return Answer.said(
                run.warnedOf(reply.warnings()),
                next.mode(),
                State.KEPT,
                reply.variables(),
                "The variables are as they were before: " + undone.code()
                        + undone.changedFiles()
                                .map(id ->
                                        "\nIts files were left alone. To take them back too, call run_undo with run_id "
                                                + id + ".")
                                .orElse("")
                        + "\n[Variables: " + String.join(", ", reply.variables()) + "]");
    }

    private CellResult run(
            Cell.Action action, Request request, Binding next, OutputListener listener, Cancellation cancellation) {
        boolean restricted = next.mode() == Mode.RESTRICTED;
        var output = restricted
                ? new ByteSize(Math.min(limits.output().bytes(), LONGEST_CHARACTER * (Answer.RESTRICTED_OUTPUT + 1L)))
                : limits.output();
        var work = next.project()
                .map(name -> new ProjectWork(projects.apply(name), next.inputs(), Selection.NONE, Removals.IGNORED));
        return interpreter.run(
                request.order(),
                new Cell(action, request.code(), restricted, request.timeout(), output),
                work,
                listener,
                cancellation);
    }

    private Answer say(String text, Binding next, Cancellation cancellation) {
        return Answer.said(interpreter.nothing(cancellation), next.mode(), State.KEPT, variables, text);
    }
}
