package dev.belljar.client;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/** A run that was taken back, or applied again. */
public final class UndoResult extends Reply {
    UndoResult(JsonNode fields) {
        super(fields);
    }

    /** That run. */
    public String runId() {
        return string("run_id");
    }

    /** The new versions. */
    public List<ChangedFile> files() {
        return list("files", ChangedFile::new);
    }

    /** Sentences about anything that the caller should know. Usually there are none. */
    public List<String> warnings() {
        return strings("warnings");
    }
}
