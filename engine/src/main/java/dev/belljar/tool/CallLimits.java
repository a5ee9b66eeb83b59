package dev.belljar.tool;

import dev.belljar.core.ByteSize;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Profile;
import java.time.Duration;

/**
 * The operator's bounds on one call.
 *
 * @param oneShot the sandbox of {@code iliad_code_sandbox}
 */
public record CallLimits(
        ByteSize code, ByteSize stdin, ByteSize output, Duration defaultTimeout, Duration maxTimeout, Limits oneShot) {
    public Profile oneShotProfile(Language language) {
        return new Profile(language, oneShot, "/tmp");
    }
}
