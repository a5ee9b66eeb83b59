package dev.belljar.e2b;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Sha256;
import dev.belljar.lasting.LastingSandbox;
import dev.belljar.lasting.LastingSandboxes;
import dev.belljar.lasting.SandboxInfo;
import dev.belljar.replica.Owned;
import java.io.IOException;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Base64;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The way into one sandbox. A token opens that one alone, and no key opens any.
 *
 * @param id absent for a signed URL on the server's own name
 */
record SandboxAuth(LastingSandboxes sandboxes, E2bExchange call, Optional<String> id) {
    static final String SIGNATURE = "signature";
    static final String TOKEN = "X-Access-Token";
    static final String TRAFFIC_TOKEN = "E2B-Traffic-Access-Token";

    /** Answers a request whose body has been read. */
    interface Work {
        void answer(LastingSandbox sandbox, byte[] body) throws IOException;
    }

    /** Reads the body itself. */
    interface StreamWork {
        void answer(LastingSandbox sandbox) throws IOException;
    }

    void health() throws IOException {
        var info = find();
        if (shows(TOKEN, info.token())) {
            whole(info, false, (_, _) -> call.noContent());
        } else if (info.paused()) {
            throw E2bException.notRunning(info.id());
        } else {
            call.noContent();
        }
    }

    void withToken(Work work) throws IOException {
        whole(byToken(), true, work);
    }

    void withEitherToken(Work work) throws IOException {
        var info = find();
        whole(shows(TRAFFIC_TOKEN, info.trafficToken()) ? info : byToken(), true, work);
    }

    void streaming(SandboxInfo info, StreamWork work) throws IOException {
        call.gate().admit(info.caller(), true);
        call.gate().serveStream(owned(info), () -> work.answer(open(info)));
    }

    SandboxInfo byToken() {
        var info = find();
        if (!shows(TOKEN, info.token())) {
            throw new BelljarException(ErrorCode.UNAUTHORIZED, "Send the sandbox's access token in " + TOKEN + ".");
        }
        return info;
    }

    /** @param operation read or write */
    SandboxInfo byTokenOrSignature(String operation) {
        var signature = call.query(SIGNATURE);
        if (signature.isEmpty() && id.isEmpty()) {
            throw new BelljarException(ErrorCode.UNAUTHORIZED, "missing signature query parameter");
        } else if (signature.isEmpty()) {
            return byToken();
        }
        var expiry = call.query("signature_expiration").map(value -> Fields.number("signature_expiration", value));
        String start = String.join(
                ":",
                call.query("path").orElse(""),
                operation,
                call.query("username").orElse(""),
                "");
        Predicate<String> signed = token -> {
            byte[] digest = Sha256.start()
                    .digest((start + token + expiry.map(time -> ":" + time).orElse("")).getBytes(UTF_8));
            // A + that was not escaped has become a space.
            return same(
                    signature.get().replace(' ', '+'),
                    "v1_" + Base64.getEncoder().withoutPadding().encodeToString(digest));
        };
        var info = (id.isPresent() ? Optional.of(find()) : sandboxes.registry().withToken(signed))
                .filter(found -> signed.test(found.token()))
                .orElseThrow(() -> new BelljarException(ErrorCode.UNAUTHORIZED, "invalid signature"));
        if (expiry.filter(time -> time < Instant.now().getEpochSecond()).isPresent()) {
            throw new BelljarException(ErrorCode.UNAUTHORIZED, "signature is already expired");
        }
        call.isFor(info.id());
        return info;
    }

    /** For its own servers. */
    SandboxInfo byHostName() {
        var info = find();
        if (!info.spec().network().publicPorts() && !shows(TRAFFIC_TOKEN, info.trafficToken())) {
            throw new BelljarException(
                    ErrorCode.FORBIDDEN, "This sandbox's ports need its token in " + TRAFFIC_TOKEN + ".");
        }
        call.gate().admit(info.caller(), false);
        return info;
    }

    Owned owned(SandboxInfo info) {
        return sandboxes.owned(info.id());
    }

    LastingSandbox open(SandboxInfo info) {
        var sandbox = sandboxes.open(info);
        call.tieTo(info.id(), sandbox.awake());
        return sandbox;
    }

    private void whole(SandboxInfo info, boolean counted, Work work) throws IOException {
        call.gate().admit(info.caller(), counted);
        byte[] body = call.gate().body();
        call.gate().watch();
        call.gate().serve(owned(info), body, () -> work.answer(open(info), body));
    }

    private SandboxInfo find() {
        String named = id.orElse("");
        call.isFor(named);
        return sandboxes.find(named).orElseThrow(() -> E2bException.notRunning(named));
    }

    private boolean shows(String header, String token) {
        return call.header(header).filter(given -> same(given, token)).isPresent();
    }

    private static boolean same(String given, String secret) {
        return MessageDigest.isEqual(given.getBytes(UTF_8), secret.getBytes(UTF_8));
    }
}
