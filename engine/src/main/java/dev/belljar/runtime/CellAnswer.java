package dev.belljar.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An interpreter's answer. The code can write anything there, so each field's type is checked. */
record CellAnswer(CellReply reply, List<String> closedFiles) {
    /** Empty unless it has the right form throughout. */
    static Optional<CellAnswer> parse(byte[] json) {
        try {
            var answer = Json.parse(json, "An answer");
            require(answer.path("rebound").isBoolean());
            var reply = new CellReply(
                    textOrNull(answer.path("result")),
                    texts(answer.path("variables")),
                    answer.path("rebound").booleanValue(),
                    error(answer.path("error")),
                    textOrNull(answer.path("html")),
                    text(answer.path("text")),
                    texts(answer.path("warnings")));
            return Optional.of(new CellAnswer(reply, texts(answer.path("closed_files"))));
        } catch (IOException | BelljarException e) {
            return Optional.empty();
        }
    }

    CellReply replyWith(List<String> moreWarnings) {
        var warnings =
                Stream.concat(reply.warnings().stream(), moreWarnings.stream()).toList();
        return new CellReply(
                reply.result(),
                reply.variables(),
                reply.rebound(),
                reply.error(),
                reply.html(),
                reply.text(),
                warnings);
    }

    private static @Nullable CellError error(JsonNode node) throws IOException {
        return node.isNull()
                ? null
                : new CellError(text(node.path("type")), text(node.path("message")), text(node.path("traceback")));
    }

    private static List<String> texts(JsonNode node) throws IOException {
        require(node.isArray());
        var texts = new ArrayList<String>();
        for (var each : node) {
            texts.add(text(each));
        }
        return List.copyOf(texts);
    }

    private static @Nullable String textOrNull(JsonNode node) throws IOException {
        return node.isNull() ? null : text(node);
    }

    private static String text(JsonNode node) throws IOException {
        require(node.isTextual());
        // A JSON escape can name half of a surrogate pair, which no later writer would take.
        return new String(node.textValue().getBytes(UTF_8), UTF_8);
    }

    private static void require(boolean holds) throws IOException {
        if (!holds) {
            throw new IOException("a field is missing or of the wrong type");
        }
    }
}
