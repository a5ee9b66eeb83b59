package dev.belljar.tool;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.belljar.attest.Envelope;
import dev.belljar.core.Doc;
import dev.belljar.run.RunResult;
import org.jspecify.annotations.Nullable;

/** The reply of a run that keeps nothing. */
public record RunReply(
        @JsonUnwrapped RunResult run,

        @JsonInclude(JsonInclude.Include.NON_NULL)
        @Doc("The signed receipt, a DSSE envelope. Only when it was asked for.")
        @Nullable
        Envelope attestation)
        implements Reply {
    public RunReply(RunResult run) {
        this(run, null);
    }

    @Override
    public String modelText() {
        return ModelText.of(run, Attesting.text(attestation, run.runId()), ModelText.PRINT_LESS);
    }
}
