package dev.belljar.tool.code;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.belljar.core.Doc;
import dev.belljar.session.SessionMode;
import dev.belljar.session.SessionResult;
import dev.belljar.session.State;
import dev.belljar.tool.api.ModelText;
import dev.belljar.tool.api.Presentation;
import dev.belljar.tool.api.ToolReply;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The reply of a call to a Python session. */
public record PythonReply(
        @JsonUnwrapped @JsonIgnoreProperties("attestation") ExecuteReply work,

        @Doc(
                "The repr of a last expression that is not None, or of a number, string or boolean that the last statement assigns.")
        @Nullable
        String result,

        @Doc("The session's variable names, sorted, without modules and names that begin with _.")
        List<String> variables,

        @Doc("Why the call failed; null if it did not.") @Nullable
        Failure error,

        @Doc("What became of the variables: kept, rolled_back to just before this call, or lost.")
        State state,

        @Doc("The mode that the call ran in.") SessionMode mode,

        @Doc("The HTML of a table that the call ended with. The code chose it, so show it only in a sandboxed frame.")
        @Nullable
        String html,

        @Doc("What a model reads: stdout, stderr, the traceback, the result and the variables.")
        String text)
        implements ToolReply {

    public record Failure(
            @Doc("The exception's class; or Blocked, LimitExceeded, TimeoutError, MemoryError or InterpreterCrashed.")
            String type,

            @Doc("Its message.") String message,
            @Doc("As Python prints it.") String traceback) {}

    static PythonReply of(SessionResult answer) {
        return new PythonReply(
                ExecuteReply.of(answer.work()),
                answer.result().orElse(null),
                answer.variables(),
                answer.error()
                        .map(error -> new Failure(error.type(), error.message(), error.traceback()))
                        .orElse(null),
                answer.state(),
                answer.mode(),
                answer.html().orElse(null),
                answer.text());
    }

    @Override
    public String modelText() {
        var run = work.run();
        boolean hasFiles = !work.files().isEmpty() || !work.images().isEmpty();
        return ModelText.ofCell(
                text, run, hasFiles ? work.filesText() : "", mode == SessionMode.FULL && ModelText.isTruncated(run));
    }

    @Override
    public Presentation present() {
        return work.present(this);
    }
}
