package dev.belljar.client;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.List;

/** A run in a project's history. */
public final class ProjectRun extends Reply {
    ProjectRun(JsonNode fields) {
        super(fields);
    }

    /** Names the run. */
    public String runId() {
        return string("run_id");
    }

    /** When it ended. */
    public Instant createdAt() {
        return instant("created_at");
    }

    /** Such as {@code python}, {@code node} or {@code bash}. */
    public String language() {
        return string("language");
    }

    /** The program's exit code. */
    public int exitCode() {
        return integer("exit_code");
    }

    /** Why it ended. */
    public EndedBy endedBy() {
        return choice("ended_by", EndedBy.UNKNOWN);
    }

    /** How many files it changed. */
    public int changed() {
        return integer("changed");
    }

    /** The first 1,000 paths that it changed. */
    public List<String> paths() {
        return strings("paths");
    }

    /** Whether it has been taken back. */
    public boolean undone() {
        return flag("undone");
    }

    /** Whether it has changes that are stored, and that only {@link Project#redo(String)} applies. */
    public boolean setAside() {
        return flag("set_aside");
    }
}
