package dev.belljar.session;

import dev.belljar.core.Doc;
import org.jspecify.annotations.Nullable;

/** An open session. */
public record SessionInfo(
        @Doc("As its calls name it.") String sessionId,

        @Doc("The Belljar-User that it belongs to, if any.") @Nullable
        String user,

        @Doc("restricted or full.") SessionMode mode,

        @Doc("The project that it works on; null in restricted mode.") @Nullable
        String project,

        @Doc("When it began, in ISO 8601 and UTC.") String createdAt,
        @Doc("When its last call ended.") String lastUsedAt,
        @Doc("Whether a call is going or waiting.") boolean busy,

        @Doc("Whether a person has confirmed all of its calls.")
        boolean trusted) {}
