package dev.belljar.sandbox;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** Why a run ended. It is recorded when it happens, never guessed from the exit code. */
public enum EndedBy {
    EXIT,
    SIGNAL,
    TIMEOUT,
    MEMORY,
    CANCEL;

    @JsonValue
    public String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
