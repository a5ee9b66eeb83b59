package dev.belljar.e2b;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.lasting.Helper;
import dev.belljar.lasting.User;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;

/** Connect's RPC, with JSON. A stream's message is a flag, a length of four bytes, and the JSON. */
final class Rpc {
    static final String STREAM = "application/connect+json";

    private static final int HEADER = 5;
    private static final int LAST = 2;
    private static final int MAX_MESSAGE = 2 << 20;
    private static final long USUAL_QUIET_SECONDS = 50;

    private Rpc() {}

    /** A request's one message. */
    static Fields message(E2bExchange call, byte[] body) throws IOException {
        if (!call.method().equals("POST")) {
            throw call.noRoute();
        }
        return call.header("Content-Type").orElse("").startsWith(STREAM)
                ? next(new ByteArrayInputStream(body)).orElseGet(() -> Fields.parse(new byte[0]))
                : Fields.parse(body);
    }

    static Optional<Fields> next(InputStream frames) throws IOException {
        byte[] header = frames.readNBytes(HEADER);
        if (header.length == 0) {
            return Optional.empty();
        }
        int length = header.length < HEADER ? -1 : ByteBuffer.wrap(header).getInt(1);
        byte[] json = length < 0 || length > MAX_MESSAGE || (header[0] & ~LAST) != 0 ? null : frames.readNBytes(length);
        if (json == null || json.length < length) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT, "A message of the stream is cut short, compressed, or over 2 MiB.");
        }
        return Optional.of(Fields.parse(json));
    }

    static StreamedResponse stream(E2bExchange call, JsonNode keepAlive) {
        long seconds = call.header("Keepalive-Ping-Interval")
                .map(value -> Fields.number("Keepalive-Ping-Interval", value))
                .orElse(USUAL_QUIET_SECONDS);
        return call.stream(STREAM, Duration.ofSeconds(Math.clamp(seconds, 1, USUAL_QUIET_SECONDS)), frame(keepAlive));
    }

    static byte[] frame(JsonNode message) {
        return frame(0, message);
    }

    static byte[] end() {
        return frame(LAST, Json.object());
    }

    static byte[] end(String code, String message) {
        return frame(LAST, Json.object().set("error", error(code, message)));
    }

    static Optional<Duration> timeout(E2bExchange call) {
        return call.header("Connect-Timeout-Ms")
                .map(value -> Fields.number("Connect-Timeout-Ms", value))
                .filter(millis -> millis > 0)
                .map(millis ->
                        Duration.ofMillis(Math.min(millis, Duration.ofDays(365).toMillis())));
    }

    /** From {@code Authorization: Basic}, whose password is empty. */
    static User user(E2bExchange call) {
        String name = call.header("Authorization")
                .filter(value -> value.startsWith("Basic "))
                .map(value -> new String(Fields.base64("Authorization", value.substring(6)), UTF_8))
                .orElse("");
        return User.named(name.split(":", -1)[0]);
    }

    static void refuse(E2bExchange call, BelljarException refusal, boolean inFrames) throws IOException {
        String code = switch (refusal.code()) {
            case INVALID_ARGUMENT -> "invalid_argument";
            case UNAUTHORIZED -> "unauthenticated";
            case FORBIDDEN, CONFIRMATION_REQUIRED, QUOTA_EXCEEDED -> "permission_denied";
            case NOT_FOUND -> "not_found";
            // To the SDKs, already_exists is no failure.
            case CONFLICT -> refusal instanceof Helper.Refusal ? "already_exists" : "aborted";
            case TOO_LARGE -> "failed_precondition";
            case BUSY -> "resource_exhausted";
            case INTERNAL -> "internal";
            case UNAVAILABLE -> "unavailable";
        };
        if (!inFrames) {
            call.reply(
                    refusal.code() == ErrorCode.TOO_LARGE ? 400 : refusal.code().httpStatus(),
                    error(code, refusal.getMessage()));
            return;
        }
        if (!call.response().isCommitted()) {
            call.begin(200, STREAM);
        }
        call.response().getOutputStream().write(end(code, refusal.getMessage()));
    }

    private static ObjectNode error(String code, String message) {
        return Json.object().put("code", code).put("message", message);
    }

    private static byte[] frame(int flag, JsonNode message) {
        byte[] json = Json.bytes(message);
        return ByteBuffer.allocate(HEADER + json.length)
                .put((byte) flag)
                .putInt(json.length)
                .put(json)
                .array();
    }
}
