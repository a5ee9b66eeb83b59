package dev.belljar.account;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Collectors;

/** What a key may do. It has one scope, so that whoever makes a call cannot also approve it. */
public enum Scope {
    /** Call tools, and reach the account's files and sessions. */
    TOOLS,

    /** List and answer the account's approvals. */
    APPROVE,

    /** Manage every account and key, and read the metrics. */
    ADMIN,

    /** Read the metrics. */
    METRICS;

    public static Scope named(String name) {
        return Arrays.stream(values())
                .filter(scope -> scope.wireName().equals(name))
                .findFirst()
                .orElseThrow(() -> new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        "There is no scope " + Text.quote(name) + ". The scopes are: "
                                + Arrays.stream(values()).map(Scope::wireName).collect(Collectors.joining(", "))
                                + "."));
    }

    /** Whether a key of this scope opens a route that needs the other. */
    public boolean covers(Scope needed) {
        return this == needed || (this == ADMIN && needed == METRICS);
    }

    /** Whether it is a power over the whole server, whichever account the key is filed under. */
    public boolean isServerWide() {
        return this == ADMIN || this == METRICS;
    }

    public String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
