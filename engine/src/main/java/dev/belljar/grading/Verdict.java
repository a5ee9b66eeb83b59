package dev.belljar.grading;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** How a job, or one of its cases, came out. */
public enum Verdict {
    PASSED,
    WRONG_ANSWER,
    RUNTIME_ERROR,
    TIMEOUT,
    MEMORY,
    OUTPUT_LIMIT,

    /** Belljar failed, so nothing is known of the program. */
    SANDBOX_ERROR;

    public static Optional<Verdict> named(String name) {
        return Arrays.stream(values())
                .filter(each -> each.wireName().equals(name))
                .findFirst();
    }

    @JsonValue
    public String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }

    boolean countsAgainstProgram() {
        return this != PASSED && this != SANDBOX_ERROR;
    }
}
