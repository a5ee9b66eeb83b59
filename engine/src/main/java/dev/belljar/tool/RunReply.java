package dev.belljar.tool;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.belljar.run.RunResult;

/** The reply of a run that keeps nothing. */
public record RunReply(@JsonUnwrapped RunResult run) implements Reply {
    @Override
    public String modelText() {
        return ModelText.of(run);
    }
}
