package dev.belljar.client;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/** A module of tests, each of which has passed in a sandbox. */
public final class GeneratedTests extends Reply {
    GeneratedTests(JsonNode fields) {
        super(fields);
    }

    /** A pytest module, ready to save at the project's root. */
    public String testCode() {
        return string("test_code");
    }

    /** How many tests it has. */
    public int tests() {
        return integer("tests");
    }

    /** The share of the branches that they take, from 0 to 1. */
    public double branchCoverage() {
        return decimal("branch_coverage");
    }

    /** The share of deliberate faults that they catch, from 0 to 1. */
    public double mutationScore() {
        return decimal("mutation_score");
    }

    /** Names the run that made them. */
    public String runId() {
        return string("run_id");
    }

    /** Sentences about anything that the caller should know. Usually there are none. */
    public List<String> warnings() {
        return strings("warnings");
    }
}
