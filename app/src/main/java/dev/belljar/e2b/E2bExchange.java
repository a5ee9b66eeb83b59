package dev.belljar.e2b;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import dev.belljar.lasting.Helper;
import dev.belljar.lasting.NoSandboxException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URLDecoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One request, and the forms in which it can be answered. */
final class E2bExchange {
    static final String JSON = "application/json";

    private final Gate gate;
    private final List<Cancellation.Registration> ties = new ArrayList<>();
    private @Nullable Map<String, String> query;
    private Optional<String> sandboxId = Optional.empty();
    private Cancellation awake = new Cancellation();
    private Optional<StreamedResponse> stream = Optional.empty();
    private boolean ended;

    E2bExchange(Gate gate) {
        this.gate = gate;
    }

    Gate gate() {
        return gate;
    }

    HttpServletRequest request() {
        return gate.request();
    }

    HttpServletResponse response() {
        return gate.response();
    }

    Cancellation cancellation() {
        return gate.cancellation();
    }

    String path() {
        return request().getRequestURI();
    }

    String method() {
        return request().getMethod();
    }

    Optional<String> header(String name) {
        return Optional.ofNullable(request().getHeader(name)).filter(value -> !value.isEmpty());
    }

    /** Not the servlet's parameters, for which it would read an upload as a form. */
    Optional<String> query(String name) {
        if (query == null) {
            query = pairs(Objects.requireNonNullElse(request().getQueryString(), ""));
        }
        return Optional.ofNullable(query.get(name)).filter(value -> !value.isEmpty());
    }

    /** The values of a repeated name are joined with commas. */
    static Map<String, String> pairs(String encoded) {
        var pairs = new HashMap<String, String>();
        for (String pair : encoded.split("&", -1)) {
            String[] parts = pair.split("=", 2);
            if (parts.length == 2) {
                pairs.merge(decode(parts[0]), decode(parts[1]), (one, other) -> one + "," + other);
            }
        }
        return pairs;
    }

    static String decode(String encoded) {
        try {
            return URLDecoder.decode(encoded, UTF_8);
        } catch (IllegalArgumentException e) {
            throw new BelljarException(ErrorCode.INVALID_ARGUMENT, "The URL has a malformed percent escape.", e);
        }
    }

    /** From now on the request is for this sandbox, and is cut off if that is paused or ends. */
    void tieTo(String id, Cancellation itsAwake) {
        sandboxId = Optional.of(id);
        awake = itsAwake;
        ties.add(itsAwake.onCancel(() -> {
            cutOffIfUnderWay();
            Thread.startVirtualThread(cancellation()::cancel);
        }));
    }

    /** It may come just after the end, when the connection already serves another request. */
    private synchronized void cutOffIfUnderWay() {
        if (!ended && response().isCommitted()) {
            gate.cutOff();
        }
    }

    /** A response of many messages. It begins with the first. */
    StreamedResponse stream(String type, Duration quiet, byte[] keepAlive) {
        stream = Optional.of(new StreamedResponse(this, type, quiet, keepAlive));
        return stream.get();
    }

    void begin(int status, String type) {
        response().setStatus(status);
        response().setContentType(type);
        response().setHeader("Cache-Control", "no-store");
        response().setHeader("X-Content-Type-Options", "nosniff");
    }

    void reply(int status, JsonNode value) throws IOException {
        byte[] body = Json.bytes(value);
        begin(status, JSON);
        response().setContentLength(body.length);
        response().getOutputStream().write(body);
    }

    void noContent() {
        response().setStatus(HttpServletResponse.SC_NO_CONTENT);
    }

    BelljarException noRoute() {
        return new BelljarException(
                ErrorCode.NOT_FOUND, "Belljar has no route " + method() + " " + Text.quote(path()) + ".");
    }

    void fail(Exception problem) {
        boolean gone = problem instanceof NoSandboxException || awake.isCancelled();
        stream.ifPresent(StreamedResponse::close);
        boolean isRpc = path().startsWith(ProcessService.PREFIX) || path().startsWith(FilesystemService.PREFIX);
        boolean inFrames = isRpc && header("Content-Type").orElse("").startsWith(Rpc.STREAM);
        if (response().isCommitted() && (gone || !inFrames || !(problem instanceof BelljarException))) {
            gate.cutOff();
            return;
        }
        var refusal = gate.refusal(
                gone && sandboxId.isPresent() ? E2bException.notRunning(sandboxId.get()) : explained(problem));
        try {
            if (!response().isCommitted()) {
                response().resetBuffer();
                response().setHeader("Content-Length", null);
                if (refusal.code().retryable()) {
                    response().setHeader("Retry-After", Long.toString(refusal.retryAfterSeconds()));
                }
            }
            if (refusal instanceof E2bException special) {
                reply(special.status, error(special.status, refusal).setAll(special.more));
            } else if (isRpc) {
                Rpc.refuse(this, refusal, inFrames);
            } else {
                reply(status(refusal), error(status(refusal), refusal));
            }
        } catch (IOException e) {
            gate.cutOff();
        }
    }

    void end() {
        stream.ifPresent(StreamedResponse::close);
        ties.forEach(Cancellation.Registration::close);
        synchronized (this) {
            ended = true;
        }
    }

    /** For the refusal, if it turns out not to run. */
    void isFor(String id) {
        sandboxId = Optional.of(id);
    }

    private static Exception explained(Exception problem) {
        return problem instanceof IOException broken
                ? new BelljarException(
                        ErrorCode.INTERNAL, "The request was not carried out: " + broken.getMessage(), broken)
                : problem;
    }

    private static int status(BelljarException refusal) {
        boolean full =
                refusal instanceof Helper.Refusal helper && helper.reason().equals("no_space");
        return full ? 507 : refusal.code().httpStatus();
    }

    private static ObjectNode error(int status, BelljarException refusal) {
        return Json.object().put("code", status).put("message", refusal.getMessage());
    }
}
