package dev.belljar.client;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.Optional;

/** One entry of a file's history. */
public final class FileVersion extends Reply {
    FileVersion(JsonNode fields) {
        super(fields);
    }

    /** Counts from 1. */
    public int version() {
        return integer("version");
    }

    /** In bytes. */
    public long size() {
        return number("size");
    }

    /** Of the content, in hexadecimal; empty for a deletion. */
    public Optional<String> sha256() {
        return optionalString("sha256");
    }

    /** When it was stored. */
    public Instant createdAt() {
        return instant("created_at");
    }

    /** The run that made it, if one did. */
    public Optional<String> runId() {
        return optionalString("run_id");
    }

    /** Whether it marks the file as deleted. */
    public boolean deleted() {
        return flag("deleted");
    }

    /** Where it points, if it is a symbolic link. */
    public Optional<String> linkTarget() {
        return optionalString("link_target");
    }
}
