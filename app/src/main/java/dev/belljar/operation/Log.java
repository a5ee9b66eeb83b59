package dev.belljar.operation;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/** A server's log: one line for each event, as JSON or as text. Writing to it never blocks. */
public final class Log {
    private static final int MAX_MESSAGE = 2000;
    private static final Duration FLUSH_PATIENCE = Duration.ofSeconds(1);
    private static final Set<String> HEAD = Set.of("time", "level", "event", "message");
    private static final DateTimeFormatter TIME =
            new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

    /** A line in the making. Give it nothing that a caller wrote. */
    public final class Entry {
        private final Level level;
        private final ObjectNode fields = Json.object();

        private Entry(Level level, String event, String message) {
            this.level = level;
            fields.put("time", TIME.format(Instant.now()))
                    .put("level", level.name().toLowerCase(Locale.ROOT))
                    .put("event", event)
                    .put("message", message.substring(0, Math.min(message.length(), MAX_MESSAGE)));
        }

        /** A null is left out. */
        public Entry with(String name, @Nullable Object value) {
            switch (value) {
                case null -> {}
                case Number number -> fields.put(name, number.longValue());
                case Boolean truth -> fields.put(name, truth);
                default -> fields.put(name, value.toString());
            }
            return this;
        }

        public Entry because(@Nullable Throwable problem) {
            if (problem != null) {
                Redaction.trace(problem).forEach(fields.putArray("error")::add);
            }
            return this;
        }

        public void write() {
            if (takes(level)) {
                writeAtAnyLevel();
            }
        }

        public void writeAtAnyLevel() {
            queue.add(line());
        }

        private byte[] line() {
            // In JSON such a character can only be inside a string, where its escape means the same.
            return (Text.visible(json ? new String(Json.bytes(fields), UTF_8) : text(fields)) + "\n").getBytes(UTF_8);
        }
    }

    private final Level least;
    private final boolean json;
    private final LineQueue queue;

    private Log(OutputStream out, Level least, boolean json) {
        this.least = least;
        this.json = json;
        this.queue = new LineQueue(
                out,
                count -> entry(Level.WARN, "dropped", "lines were dropped, as the log was not read in time")
                        .with("lines", count)
                        .line());
    }

    public static Log open(OutputStream out, Level least, boolean json) {
        var log = new Log(out, least, json);
        log.queue.start();
        return log;
    }

    /** From now on this takes what Belljar and its libraries tell SLF4J, and the failures that end a thread. */
    public void takeOver() {
        NamedLogger.sendTo(this);
        Thread.setDefaultUncaughtExceptionHandler((_, problem) ->
                entry(Level.ERROR, "note", "a thread failed").because(problem).write());
    }

    public boolean takes(Level level) {
        return level.toInt() >= least.toInt();
    }

    /** The event is a fixed word for programs to select by, and the message is for people. */
    public Entry entry(Level level, String event, String message) {
        return new Entry(level, event, message);
    }

    /** Gives a reader a moment to take the last lines. */
    public void flush() throws InterruptedException {
        queue.flush(FLUSH_PATIENCE);
    }

    long dropped() {
        return queue.dropped();
    }

    private static String text(ObjectNode fields) {
        var line = new StringBuilder(fields.path("time").asText())
                .append(' ')
                .append(fields.path("level").asText().toUpperCase(Locale.ROOT))
                .append(' ')
                .append(fields.path("message").asText());
        for (var field : fields.properties()) {
            if (!HEAD.contains(field.getKey())) {
                line.append(' ').append(field.getKey()).append('=').append(word(field.getValue()));
            }
        }
        return line.toString();
    }

    private static String word(JsonNode value) {
        return value.isTextual() && value.asText().matches("[^\\s\"=]+") ? value.asText() : value.toString();
    }
}
