package dev.belljar.tool.code;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.belljar.attest.Envelope;
import dev.belljar.core.Doc;
import dev.belljar.run.RunResult;
import dev.belljar.tool.api.Attesting;
import dev.belljar.tool.api.ModelText;
import dev.belljar.tool.api.ToolReply;
import org.jspecify.annotations.Nullable;

/** The reply of a run that keeps nothing. */
public record RunReply(
        @JsonUnwrapped RunResult run,

        @JsonInclude(JsonInclude.Include.NON_NULL)
        @Doc("The signed receipt, a DSSE envelope. Only when it was asked for.")
        @Nullable
        Envelope attestation)
        implements ToolReply {
    public RunReply(RunResult run) {
        this(run, null);
    }

    @Override
    public String modelText() {
        return ModelText.of(run, Attesting.text(attestation, run.runId()), ModelText.PRINT_LESS);
    }
}
