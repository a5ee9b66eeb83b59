package dev.belljar.session;

import dev.belljar.core.ByteSize;
import dev.belljar.sandbox.Profile;
import java.time.Duration;

/**
 * The operator's bounds on sessions.
 *
 * @param usualMode that of a new session whose first call names none
 * @param output how much is kept of stdout, and of stderr, in full mode
 */
public record SessionLimits(
        int perAccount,
        Duration idle,
        Duration maxTimeout,
        Mode usualMode,
        boolean allowFull,
        ByteSize output,
        Profile profile) {}
