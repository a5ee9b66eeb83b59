package dev.belljar.session;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

public enum SessionMode {
    /** A guard rail inside the sandbox, and no project files. */
    RESTRICTED,
    FULL;

    @JsonValue
    public String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
