package dev.belljar.approval;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** A person's answer to a call. */
public enum Decision {
    ONCE,

    /** This call, and the later ones of its Python session. */
    SESSION,
    NO;

    @JsonValue
    public String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
