package dev.belljar.grading;

import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/** One line of a batch's answer. Every line of the batch that is not blank gets one. */
public sealed interface JobResult {
    /** Counted from 1, blank lines included. */
    long line();

    /**
     * A job that was graded.
     *
     * @param id as it was given
     * @param jobHash names the line's content, so that a saved result can be matched with its job
     */
    @JsonPropertyOrder({"id", "line", "finding"})
    record Graded(
            JsonNode id,
            long line,
            @JsonUnwrapped CaseResult finding,
            List<CaseResult> cases,
            List<String> warnings,
            String jobHash)
            implements JobResult {}

    /**
     * A line that is no job.
     *
     * @param id a JSON null unless the line has a usable one
     * @param error as in every refusal
     */
    record Refused(JsonNode id, long line, JsonNode error) implements JobResult {}
}
