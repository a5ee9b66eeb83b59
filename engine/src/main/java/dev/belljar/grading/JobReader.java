package dev.belljar.grading;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Optional;

/** Checks the fields of a job, as a tool's arguments are checked. */
public interface JobReader {
    /** Throws a refusal that names the field. */
    Submission read(JsonNode job);

    /** Its id, if that can be told, whatever else is wrong with it. */
    Optional<JsonNode> id(JsonNode job);
}
