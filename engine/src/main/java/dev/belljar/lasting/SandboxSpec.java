package dev.belljar.lasting;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.HostPattern;
import dev.belljar.core.Json;
import dev.belljar.egress.Access;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a sandbox was asked to be. It is stored as JSON.
 *
 * @param template as its caller named it
 * @param image the built image that the template stands for, if any
 * @param cores null for the operator's, as is {@code memoryMib}
 */
public record SandboxSpec(
        String template,
        @Nullable String image,
        Map<String, String> metadata,
        Map<String, String> environment,
        @Nullable Integer cores,
        @Nullable Integer memoryMib,
        Lifecycle lifecycle,
        Network network) {
    /** The key of the metadata that puts a project at /work. */
    public static final String PROJECT = "belljar.project";

    /** Belljar sets this metadata on a sandbox that has fallen back to the files of its last pause. */
    static final String RECOVERED = "belljar.recovered";

    private static final int MAX_BYTES = 128 << 10;

    /**
     * What happens at its deadline.
     *
     * @param timeoutSeconds what it was first given
     * @param autoPause whether its deadline pauses it, and does not end it
     * @param keepsProcesses whether that pause does
     * @param autoResume whether any request to it resumes it
     * @param retentionSeconds how long it is kept when paused; null for ever
     */
    public record Lifecycle(
            long timeoutSeconds,
            boolean autoPause,
            boolean keepsProcesses,
            boolean autoResume,
            @Nullable Long retentionSeconds) {}

    /**
     * It can only narrow what the operator allows.
     *
     * @param publicPorts whether its ports answer a request that has no token
     * @param hostMask the Host that its servers are to see, where ${PORT} stands for theirs
     */
    public record Network(
            boolean internet,
            List<String> allow,
            List<String> deny,
            boolean publicPorts,
            @Nullable String hostMask) {
        private static final String EVERYWHERE = "0.0.0.0/0";

        /** The operator's list has names, which cannot be held against a range. So any denial leaves only what is allowed by name. */
        Access narrow(Access most) {
            if ((internet && deny.isEmpty()) || allow.contains(EVERYWHERE)) {
                return most;
            }
            var named = new ArrayList<HostPattern>();
            for (String entry : allow) {
                try {
                    named.addAll(HostPattern.parseAll(List.of(entry)));
                } catch (IllegalArgumentException aRange) {
                    // It allows nothing.
                }
            }
            return most.withoutPackages().narrowedTo(named);
        }
    }

    public SandboxSpec {
        Environment.check(environment);
    }

    Optional<String> project() {
        return Optional.ofNullable(metadata.get(PROJECT));
    }

    public SandboxSpec with(Network other) {
        return new SandboxSpec(template, image, metadata, environment, cores, memoryMib, lifecycle, other);
    }

    public SandboxSpec retainedFor(@Nullable Long seconds) {
        var other = new Lifecycle(
                lifecycle.timeoutSeconds, lifecycle.autoPause, lifecycle.keepsProcesses, lifecycle.autoResume, seconds);
        return new SandboxSpec(template, image, metadata, environment, cores, memoryMib, other, network);
    }

    /** On an image, with a snapshot's variables beneath its own. */
    SandboxSpec on(@Nullable String built, Map<String, String> inherited) {
        var all = new HashMap<>(inherited);
        all.putAll(environment);
        return new SandboxSpec(template, built, metadata, all, cores, memoryMib, lifecycle, network);
    }

    SandboxSpec recovered() {
        var noted = new HashMap<>(metadata);
        noted.put(RECOVERED, Instant.now().truncatedTo(ChronoUnit.SECONDS).toString());
        return new SandboxSpec(template, image, noted, environment, cores, memoryMib, lifecycle, network);
    }

    void requireSmall() {
        if (Json.bytes(this).length > MAX_BYTES) {
            throw new BelljarException(
                    ErrorCode.TOO_LARGE, "A sandbox's metadata, variables and rules are at most 128 KiB together.");
        }
    }

    String toText() {
        return new String(Json.bytes(this), UTF_8);
    }

    static SandboxSpec parse(String text) {
        try {
            return Json.MAPPER.readValue(text, SandboxSpec.class);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
