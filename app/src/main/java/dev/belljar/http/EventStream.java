package dev.belljar.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.core.Utf8Chunks;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.OutputListener.Channel;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.Locale;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.eclipse.jetty.http.QuotedQualityCSV;
import org.jspecify.annotations.Nullable;

/** One tool call as server-sent events. The response begins only with its first event, so a refusal keeps its status. */
final class EventStream {
    static final String TYPE = "text/event-stream";

    private static final Duration KEEP_ALIVE = Duration.ofSeconds(5);

    private final Exchange exchange;
    private final HttpServletResponse response;
    private final Cancellation cancellation;
    private final Utf8Chunks stdout = new Utf8Chunks();
    private final Utf8Chunks stderr = new Utf8Chunks();
    private final CountDownLatch ended = new CountDownLatch(1);
    private boolean begun;
    private boolean broken;

    EventStream(Exchange exchange, HttpServletResponse response, Cancellation cancellation) {
        this.exchange = exchange;
        this.response = response;
        this.cancellation = cancellation;
    }

    static boolean isWanted(HttpServletRequest request) {
        for (String header : Collections.list(request.getHeaders("Accept"))) {
            if (header.toLowerCase(Locale.ROOT).contains(TYPE)) {
                var accepted = new QuotedQualityCSV();
                accepted.addValue(header);
                if (accepted.getValues().stream()
                        .anyMatch(type -> type.regionMatches(true, 0, TYPE, 0, TYPE.length()))) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Makes the call, and sends its output and then its result. Throws its refusal if nothing has been sent yet. */
    void relay(Function<OutputListener, JsonNode> call) {
        Thread.startVirtualThread(this::keepAlive);
        try {
            var result =
                    call.apply((channel, bytes) -> output(channel, text(channel).decode(bytes)));
            for (var channel : Channel.values()) {
                // A character that the output limit cut is dropped, as it is in the result.
                if (!result.path(name(channel) + "_truncated").asBoolean()) {
                    output(channel, text(channel).finish());
                }
            }
            end("result", result);
        } catch (RuntimeException e) {
            fail(e);
        } finally {
            ended.countDown();
        }
    }

    private synchronized void fail(RuntimeException problem) {
        ended.countDown();
        if (!begun) {
            throw problem;
        }
        event("error", exchange.refuse(Errors.shown(problem)).toJson());
    }

    private synchronized void end(String name, JsonNode data) {
        ended.countDown();
        event(name, data);
    }

    private void output(Channel channel, String text) {
        if (!text.isEmpty()) {
            event(name(channel), Json.object().put("text", text));
        }
    }

    void event(String name, JsonNode data) {
        write("event: " + name + "\ndata: ", data);
    }

    private void keepAlive() {
        try {
            while (!ended.await(KEEP_ALIVE.toMillis(), TimeUnit.MILLISECONDS)) {
                synchronized (this) {
                    if (ended.getCount() > 0) {
                        write(": keep-alive", null);
                    }
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void write(String head, @Nullable JsonNode data) {
        if (broken) {
            return;
        }
        if (!begun) {
            begun = true;
            Replies.begin(response, 200, TYPE);
            // Else nginx holds the events back.
            response.setHeader("X-Accel-Buffering", "no");
        }
        try {
            var out = response.getOutputStream();
            out.write(head.getBytes(UTF_8));
            if (data != null) {
                Json.write(out, data);
            }
            out.write("\n\n".getBytes(UTF_8));
            response.flushBuffer();
        } catch (IOException e) {
            broken = true;
            cancellation.cancel();
        }
    }

    private Utf8Chunks text(Channel channel) {
        return channel == Channel.STDOUT ? stdout : stderr;
    }

    private static String name(Channel channel) {
        return channel.name().toLowerCase(Locale.ROOT);
    }
}
