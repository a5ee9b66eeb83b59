package dev.belljar.tool;

import org.jspecify.annotations.Nullable;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.belljar.run.RunResult;
import dev.belljar.attest.Envelope;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.belljar.core.Doc;
/** The reply of a run that keeps nothing. */
public record RunReply(@JsonUnwrapped RunResult run, @JsonInclude(JsonInclude.Include.NON_NULL) @Doc("The signed receipt, a DSSE envelope. Only when it was asked for.") @Nullable Envelope attestation) implements Reply {
    public RunReply(RunResult run) {
        this(run, null);
    }

    @Override
    public String modelText() {
        return ModelText.of(run, Attesting.text(attestation));
    }
}
