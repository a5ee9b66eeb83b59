package dev.belljar.session;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Text;
import dev.belljar.run.Interpreter;
import dev.belljar.run.ProjectWork;
import dev.belljar.run.RunResult;
import dev.belljar.runtime.CellOutcome;
import dev.belljar.sandbox.Cell;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.path.PathSelection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Function;

/** One notebook. It takes one call at a time, and each reply is true about its state. */
final class Session implements AutoCloseable {
    private static final int LONGEST_CHARACTER = 4;

    /** @param changedFiles the run's id, if it did */
    private record Undoable(String code, Optional<String> changedFiles) {}

    private record Call(
            SessionRequest request,
            Binding binding,
            Optional<Project> project,
            OutputListener listener,
            Cancellation cancellation) {
        SessionMode mode() {
            return binding.mode();
        }
    }

    private final Interpreter interpreter;
    private final SessionLimits limits;
    private final Function<String, Project> projects;
    private final CallHistory history = new CallHistory();
    private volatile Optional<Binding> binding = Optional.empty();
    private List<String> variables = List.of();
    private Optional<Undoable> last = Optional.empty();

    /** Why an earlier state has gone, until a reply has said so. */
    private Optional<String> untoldLoss = Optional.empty();

    private boolean hasState;

    /** Why it is being ended from outside. */
    private volatile Optional<String> ending = Optional.empty();

    /** Whether the last call ended the state. Its answer also says so of a state that was lost before it. */
    private boolean endsState;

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

    /** From any thread, before its call is cancelled, so that the answer promises no state. */
    void endSoon(String why) {
        ending = Optional.of(why);
    }

    void lose(String why) {
        interpreter.close();
        hasState = false;
        variables = List.of();
        last = Optional.empty();
        untoldLoss = Optional.of(why);
    }

    SessionResult answer(
            SessionCommand command,
            SessionRequest request,
            Binding next,
            OutputListener listener,
            Cancellation cancellation) {
        if (!interpreter.isLive()) {
            if (hasState) {
                lose(interpreter.whyEnded());
            }
            interpreter.close();
        }
        var project = next.project().map(projects);
        project.ifPresent(its -> request.order().claim().ifPresent(claim -> claim.concerns(its)));
        var answer = attempt(command, new Call(request, next, project, listener, cancellation));
        binding = Optional.of(next);
        variables = answer.variables();
        if (!(command instanceof SessionCommand.ShowHistory)) {
            history.add(request.code(), answer.error().isEmpty());
        }
        if (endsState) {
            lose("an earlier call ended it");
        }
        // A caller who has cancelled will not read this reply.
        if (!cancellation.isCancelled()) {
            untoldLoss = Optional.empty();
        }
        return answer;
    }

    @Override
    public void close() {
        interpreter.close();
    }

    private SessionResult attempt(SessionCommand command, Call call) {
        try {
            return switch (command) {
                case SessionCommand.Inside(var action) -> inside(action, call);
                case SessionCommand.Undo() -> undo(call);
                case SessionCommand.ShowHistory(int count) -> say(history.show(count), call);
                case SessionCommand.Help() -> say(SessionCommand.HELP, call);
                case SessionCommand.Close() ->
                    answerAlone(
                            call,
                            run -> SessionResult.said(
                                    run, call.mode(), State.LOST, List.of(), "The session is closed."));
                case SessionCommand.Magic _ when call.mode() == SessionMode.FULL -> inside(Cell.Action.RUN, call);
                case SessionCommand.Magic(String name) ->
                    answerAlone(
                            call,
                            run -> SessionResult.misused(
                                    run,
                                    call.mode(),
                                    variables,
                                    "There is no command " + Text.quote(name)
                                            + ". Nothing was run. %help lists the commands, and mode: \"full\" has IPython's magics."));
                case SessionCommand.Mistake(String message) ->
                    answerAlone(call, run -> SessionResult.misused(run, call.mode(), variables, message));
            };
        } catch (BelljarException e) {
            if (!hasState || interpreter.isLive()) {
                // If its code ran, the copy from before the call before it has gone.
                last = last.filter(_ -> !call.cancellation().hasBegun());
                throw e;
            }
            lose("its sandbox failed during an earlier call");
            throw new BelljarException(
                    e.code(),
                    "The session's state is lost, and the next call begins with no variables. " + e.getMessage(),
                    e);
        }
    }

    private SessionResult inside(Cell.Action action, Call call) {
        var kept = new AtomicBoolean();
        var answer = run(action, call, (run, cell) -> {
            kept.set(cell.state() == Cell.State.KEPT);
            return SessionResult.of(run, cell, call.mode(), call.request().persistent());
        });
        hasState = true;
        if (action == Cell.Action.RUN || action == Cell.Action.CLEAR) {
            var work = answer.work();
            var changedFiles =
                    Optional.of(work.run().runId()).filter(_ -> !work.files().isEmpty());
            last = Optional.of(new Undoable(CallHistory.oneLine(call.request().code()), changedFiles))
                    .filter(_ -> kept.get());
        }
        return answer;
    }

    private SessionResult undo(Call call) {
        if (last.isEmpty()) {
            return say(
                    "There is nothing to undo: only the last call can be undone, once, and not if it was rolled back.",
                    call);
        }
        var undone = last.get();
        var answer = run(Cell.Action.UNDO, call, (run, cell) -> afterUndo(undone, run, cell, call.mode()));
        last = Optional.empty();
        return answer;
    }

    private SessionResult afterUndo(Undoable undone, RunResult run, CellOutcome cell, SessionMode mode) {
        if (cell.reply().isEmpty() || run.exitCode() != 0) {
            return SessionResult.of(run, cell, mode, true);
        }
        if (cell.state() != Cell.State.ROLLED_BACK) {
            return SessionResult.misused(
                    run, mode, variables, "The last call cannot be undone: the copy from before it has gone.");
        }
        var reply = cell.reply().get();
        return SessionResult.said(
                run.warnedOf(reply.warnings()),
                mode,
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

    /** The answer is made before the files are committed, so that it is recorded in their transaction. */
    private SessionResult run(
            Cell.Action action, Call call, BiFunction<RunResult, CellOutcome, SessionResult> answering) {
        boolean restricted = call.mode() == SessionMode.RESTRICTED;
        var output = restricted
                ? new ByteSize(
                        Math.min(limits.output().bytes(), LONGEST_CHARACTER * (SessionResult.RESTRICTED_OUTPUT + 1L)))
                : limits.output();
        var request = call.request();
        var answer = new AtomicReference<SessionResult>();
        var result = interpreter.run(
                request.order(),
                new Cell(action, restricted, !request.persistent()).of(request.code(), request.timeout(), output),
                call.project().map(its -> new ProjectWork(its, call.binding().inputs(), PathSelection.NONE)),
                (run, cell) -> {
                    var told = annotated(answering.apply(run, cell), call);
                    answer.set(told);
                    return new Interpreter.Narrator.Told(told.work().run(), told.afterOutput());
                },
                call.listener(),
                call.cancellation());
        return Objects.requireNonNull(answer.get()).with(result);
    }

    private SessionResult say(String text, Call call) {
        return answerAlone(call, run -> SessionResult.said(run, call.mode(), State.KEPT, variables, text));
    }

    private SessionResult answerAlone(Call call, Function<RunResult, SessionResult> answering) {
        var answer = annotated(answering.apply(interpreter.nothing(call.cancellation())), call);
        return answer.with(
                interpreter.record(call.request().order(), call.project(), answer.work(), answer.afterOutput()));
    }

    /** Adds what the caller must hear of the session, whatever the call was. */
    private SessionResult annotated(SessionResult plain, Call call) {
        var answer = plain;
        endsState = plain.state() == State.LOST;
        if (call.mode() == SessionMode.RESTRICTED
                && (call.request().project().isPresent()
                        || call.request().inputs().isPresent())) {
            answer = answer.warnedOf(
                    "Restricted mode has no project files, so project and input_files did nothing. Use mode: \"full\".");
        }
        if (binding.isPresent() && binding.get().mode() != call.mode()) {
            answer = answer.warnedOf(
                    untoldLoss.isEmpty() && !endsState
                            ? "The session is in full mode from now on. Its variables survived."
                            : "The session is in full mode from now on. Its variables did not survive.");
        }
        answer = untoldLoss.map(answer::afterLoss).orElse(answer);
        return ending.map(answer::afterEnd).orElse(answer);
    }
}
