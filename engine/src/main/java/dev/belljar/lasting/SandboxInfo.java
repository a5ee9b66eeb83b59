package dev.belljar.lasting;

import dev.belljar.core.Caller;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A sandbox's row.
 *
 * @param token opens its files, commands and contexts
 * @param trafficToken opens its contexts and ports
 * @param owner see {@link Owners}. Empty where only its files are left
 * @param archive the id of the files of its last pause, or empty
 * @param endsAt its deadline. A pause that was asked for, or that the deadline made, sets it to its own time
 * @param expiresAt when it is removed, if it is still paused
 */
public record SandboxInfo(
        String id,
        Caller caller,
        SandboxSpec spec,
        String token,
        String trafficToken,
        boolean paused,
        String owner,
        String archive,
        Instant startedAt,
        Instant endsAt,
        Optional<Instant> expiresAt) {
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final Pattern ID = Pattern.compile("[a-z0-9]{1,40}");

    static SandboxInfo fresh(Caller caller, SandboxSpec spec, String owner, Duration timeout) {
        var now = Instant.now().truncatedTo(ChronoUnit.MICROS);
        return new SandboxInfo(
                newId(), caller, spec, secret(32), secret(32), false, owner, "", now, after(timeout), Optional.empty());
    }

    /** It fits in a host name, and cannot be guessed: it alone opens a sandbox's public ports. */
    static String newId() {
        return "i" + secret(14);
    }

    static boolean isId(String text) {
        return ID.matcher(text).matches();
    }

    static Instant after(Duration time) {
        return Instant.now().plus(time).truncatedTo(ChronoUnit.MILLIS);
    }

    SandboxInfo with(SandboxSpec other) {
        return new SandboxInfo(
                id, caller, other, token, trafficToken, paused, owner, archive, startedAt, endsAt, expiresAt);
    }

    SandboxInfo ownedBy(String other) {
        return new SandboxInfo(
                id, caller, spec, token, trafficToken, paused, other, archive, startedAt, endsAt, expiresAt);
    }

    SandboxInfo runningUntil(Instant end) {
        return new SandboxInfo(
                id, caller, spec, token, trafficToken, false, owner, archive, startedAt, end, Optional.empty());
    }

    /** Its retention begins now. */
    SandboxInfo pausedWith(String files) {
        return pausedWith(files, paused ? endsAt : after(Duration.ZERO), retention());
    }

    /** By no wish of its caller's, so it keeps its deadline. */
    SandboxInfo interruptedWith(String files, boolean removedAtDeadline) {
        return pausedWith(files, endsAt, removedAtDeadline ? Optional.of(endsAt) : retention());
    }

    private Optional<Instant> retention() {
        return Optional.ofNullable(spec.lifecycle().retentionSeconds())
                .map(seconds -> after(Duration.ofSeconds(seconds)));
    }

    private SandboxInfo pausedWith(String files, Instant end, Optional<Instant> expiry) {
        return new SandboxInfo(id, caller, spec, token, trafficToken, true, owner, files, startedAt, end, expiry);
    }

    boolean hasExpired() {
        return expiresAt.filter(time -> !time.isAfter(Instant.now())).isPresent();
    }

    @Override
    public String toString() {
        return id;
    }

    private static String secret(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }
}
