package dev.belljar.session;

import dev.belljar.run.ProjectResult;
import dev.belljar.run.RunResult;
import dev.belljar.runtime.CellError;
import dev.belljar.runtime.CellOutcome;
import dev.belljar.runtime.CellReply;
import dev.belljar.sandbox.Cell;
import dev.belljar.sandbox.EndedBy;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a call to a session comes to.
 *
 * @param closing the lines that follow the output: a command's reply, or the result and the variables
 */
public record SessionResult(
        ProjectResult work,
        SessionMode mode,
        State state,
        Optional<String> result,
        List<String> variables,
        Optional<CellError> error,
        Optional<String> html,
        String closing) {
    static final int RESTRICTED_OUTPUT = 10_000;

    private static final int KILLED = 128 + 9;
    private static final String ROLLED_BACK = " The session is rolled back to just before this call.";

    static SessionResult of(RunResult ran, CellOutcome cell, SessionMode mode, boolean persistent) {
        var run = mode == SessionMode.RESTRICTED ? cut(ran) : ran;
        var reply = cell.reply();
        run = run.warnedOf(reply.map(CellReply::warnings).orElse(List.of()));
        var variables = reply.map(CellReply::variables).orElse(List.of());
        if (cell.state() == Cell.State.KEPT && reply.isPresent()) {
            var given = reply.get();
            var result = Optional.ofNullable(given.result());
            String closing = lines(
                    given.text(),
                    result.map(text -> "Result: " + text).orElse(""),
                    given.rebound() ? "[Variables: " + String.join(", ", variables) + "]" : "");
            return new SessionResult(
                    ProjectResult.of(run),
                    mode,
                    State.KEPT,
                    result,
                    variables,
                    Optional.ofNullable(given.error()),
                    Optional.ofNullable(given.html()),
                    closing);
        }
        var state = !persistent ? State.KEPT : cell.state() == Cell.State.LOST ? State.LOST : State.ROLLED_BACK;
        var error = death(run, state);
        var ended = run.withExitCode(run.exitCode() == KILLED ? KILLED : 1)
                .warnedOf(state == State.LOST ? List.of(error.message()) : List.of());
        return new SessionResult(
                ProjectResult.of(ended),
                mode,
                state,
                Optional.empty(),
                variables,
                Optional.of(error),
                Optional.empty(),
                "");
    }

    /** The reply of a command that Belljar answers by itself. */
    static SessionResult said(RunResult run, SessionMode mode, State state, List<String> variables, String text) {
        return new SessionResult(
                ProjectResult.of(run),
                mode,
                state,
                Optional.empty(),
                variables,
                Optional.empty(),
                Optional.empty(),
                text);
    }

    static SessionResult misused(RunResult run, SessionMode mode, List<String> variables, String message) {
        return new SessionResult(
                ProjectResult.of(run.withExitCode(1)),
                mode,
                State.KEPT,
                Optional.empty(),
                variables,
                Optional.of(error("UsageError", message)),
                Optional.empty(),
                "");
    }

    /** What a model reads. */
    public String text() {
        var run = work.run();
        return lines(run.stdout(), run.stderr(), error.map(CellError::traceback).orElse(""), closing);
    }

    String afterOutput() {
        return lines(error.map(CellError::traceback).orElse(""), closing);
    }

    SessionResult with(ProjectResult other) {
        return new SessionResult(other, mode, state, result, variables, error, html, closing);
    }

    SessionResult warnedOf(String warning) {
        return with(work.with(work.run().warnedOf(List.of(warning))));
    }

    /** For the first call after the session's earlier state has gone. */
    SessionResult afterLoss(String why) {
        return lost(variables, " The session has no variables.")
                .warnedOf("The session's old state is gone: " + why + ". This call began with no variables.");
    }

    /** For a call during which the session was ended. */
    SessionResult afterEnd(String why) {
        return lost(List.of(), "").warnedOf("The session's state is lost: " + why + ".");
    }

    private SessionResult lost(List<String> left, String inPlaceOfRollback) {
        var told = state == State.ROLLED_BACK
                ? error.map(death -> error(death.type(), death.message().replace(ROLLED_BACK, inPlaceOfRollback)))
                : error;
        return new SessionResult(work, mode, State.LOST, result, left, told, html, closing);
    }

    private static CellError death(RunResult run, State state) {
        String then = switch (state) {
            case KEPT -> "";
            case ROLLED_BACK -> ROLLED_BACK;
            case LOST -> " The session's state is lost: the next call begins with no variables.";
        };
        return switch (run.endedBy()) {
            case TIMEOUT -> error("TimeoutError", "The call was stopped at its time limit." + then);
            case MEMORY -> error("MemoryError", "The call ran out of memory." + then);
            case CANCEL -> error("Cancelled", "The call was cancelled." + then);
            case SIGNAL, EXIT ->
                error(
                        "InterpreterCrashed",
                        (run.endedBy() == EndedBy.SIGNAL
                                        ? "Python was ended by signal " + (run.exitCode() - 128)
                                        : "Python ended with code " + run.exitCode())
                                + " before the call had finished." + then);
        };
    }

    private static CellError error(String type, String message) {
        return new CellError(type, message, type + ": " + message + "\n");
    }

    private static RunResult cut(RunResult run) {
        String stdout = cut(run.stdout());
        String stderr = cut(run.stderr());
        var cut = run.withOutput(
                stdout,
                stderr,
                run.stdoutTruncated() || stdout.length() < run.stdout().length(),
                run.stderrTruncated() || stderr.length() < run.stderr().length());
        return cut.stdoutTruncated() || cut.stderrTruncated()
                ? cut.warnedOf(List.of("The output was cut at 10,000 characters. Print less, or use mode: \"full\"."))
                : cut;
    }

    private static String cut(String text) {
        return text.codePointCount(0, text.length()) <= RESTRICTED_OUTPUT
                ? text
                : text.substring(0, text.offsetByCodePoints(0, RESTRICTED_OUTPUT));
    }

    private static String lines(String... parts) {
        return Stream.of(parts)
                .filter(part -> !part.isEmpty())
                .map(part -> part.endsWith("\n") ? part.substring(0, part.length() - 1) : part)
                .collect(Collectors.joining("\n"));
    }
}
