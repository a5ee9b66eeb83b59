package dev.belljar.tool.api;

import dev.belljar.core.ByteSize;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Profile;
import java.time.Duration;
import java.util.List;

/**
 * The operator's bounds on one call.
 *
 * @param oneShot the sandbox of {@code iliad_code_sandbox}
 * @param project the sandbox of {@code code_execute}
 * @param mediaTools the operator's own tools for music, sound and speech
 */
public record CallLimits(
        ByteSize code,
        ByteSize stdin,
        ByteSize output,
        Duration defaultTimeout,
        Duration maxTimeout,
        Limits oneShot,
        Limits project,
        List<String> mediaTools) {
    public static final String PROJECT_WORKDIR = "/work";

    /** The least memory that a caller may choose for a run. */
    public static final long LEAST_MEBIBYTES = 32;

    public long mostMebibytes() {
        return Math.max(oneShot.memory().bytes(), project.memory().bytes()) >> 20;
    }

    public Profile projectProfile(Language language) {
        return Runtimes.program(language, project, PROJECT_WORKDIR).withFiles();
    }

    public Profile oneShotProfile(Language language) {
        return Runtimes.program(language, oneShot, "/tmp");
    }
}
