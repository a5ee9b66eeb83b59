package dev.belljar.session;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** What became of the variables that a session had before a call. */
public enum State {
    KEPT,
    ROLLED_BACK,
    LOST;

    @JsonValue
    public String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
