package dev.belljar.grading;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;

/** Makes a job of a line, or the result that says why it is none. */
record JobParser(JobReader reader, ByteSize largestLine) {
    sealed interface Parsed {}

    record Good(JsonNode id, long line, String hash, Submission job) implements Parsed {}

    record Bad(JobResult.Refused result) implements Parsed {}

    /** How much of the line will be read. */
    long heldLength(LineIndex.Line line) {
        return line.length() > largestLine.bytes() ? 0 : line.length();
    }

    Parsed parse(LineIndex.Line line) {
        JsonNode id = NullNode.getInstance();
        if (line.length() > largestLine.bytes()) {
            String problem = "The job is " + line.length() + " bytes, and --max-job-size is " + largestLine
                    + ". Spread its cases over several jobs.";
            return bad(id, line, ErrorCode.TOO_LARGE, problem);
        }
        byte[] bytes = line.read();
        try {
            var job = Json.parse(bytes, "The job");
            if (!job.isObject()) {
                return bad(id, line, ErrorCode.INVALID_ARGUMENT, "A job is one JSON object, on a line of its own.");
            }
            id = reader.id(job).orElse(id);
            return new Good(id, line.number(), LineIndex.hash(bytes), reader.read(job));
        } catch (BelljarException e) {
            return bad(id, line, e.code(), e.getMessage());
        }
    }

    private static Bad bad(JsonNode id, LineIndex.Line line, ErrorCode code, String problem) {
        var refusal = new BelljarException(code, "Line " + line.number() + ": " + problem);
        return new Bad(new JobResult.Refused(id, line.number(), refusal.toJson().path("error")));
    }
}
