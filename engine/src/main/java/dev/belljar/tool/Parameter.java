package dev.belljar.tool;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.sandbox.Language;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;
import java.util.regex.Pattern;

/**
 * One argument of a tool: its schema, and how to read it as models really send it. A value out of range is refused by
 * name, never clamped.
 *
 * @param aliases other names for it, which the schema leaves out
 * @param reader takes the name as the caller wrote it, and a value that is not null
 */
record Parameter<T>(
        String name,
        List<String> aliases,
        boolean required,
        ObjectNode schema,
        BiFunction<String, JsonNode, T> reader) {
    private static final Pattern NUMBER =
            Pattern.compile("[-+]?(\\d{1,20}(\\.\\d{0,20})?|\\.\\d{1,20})([eE][-+]?\\d)?");

    Parameter<T> asRequired() {
        return new Parameter<>(name, aliases, true, schema, reader);
    }

    Parameter<T> alias(String other) {
        return new Parameter<>(name, List.of(other), required, schema, reader);
    }

    static Parameter<String> text(String name, ByteSize limit, String description) {
        return new Parameter<>(
                name, List.of(), false, schema("string", description + " At most " + limit + "."), (given, value) -> {
                    // A model that means the text 5 often sends the number.
                    if (value.isContainerNode()) {
                        throw invalid(given, "must be a string, not " + (value.isArray() ? "a list" : "an object"));
                    }
                    String text = value.asText();
                    if (text.codePoints().anyMatch(each -> Character.getType(each) == Character.SURROGATE)) {
                        throw invalid(given, "is not valid Unicode: it has half of a surrogate pair");
                    }
                    int size = text.getBytes(UTF_8).length;
                    if (size > limit.bytes()) {
                        throw new BelljarException(
                                ErrorCode.TOO_LARGE,
                                "The argument " + given + " is " + size + " bytes, and the limit is " + limit
                                        + ". Send less.");
                    }
                    return text;
                });
    }

    /** @param shown the names in the schema; every other name of a language works too */
    static Parameter<Language> language(List<String> shown) {
        var schema = schema("string", "The language of the code.");
        shown.forEach(schema.putArray("enum")::add);
        return new Parameter<>(
                "language",
                List.of(),
                true,
                schema,
                (given, value) -> Language.named(value.asText())
                        .orElseThrow(() ->
                                invalid(given, "must be one of " + String.join(", ", shown) + ", not " + show(value))));
    }

    static Parameter<Duration> seconds(String name, Duration fallback, Duration most, String description) {
        var schema = schema("number", description)
                .put("minimum", 1)
                .put("maximum", inSeconds(most))
                .put("default", inSeconds(fallback));
        return new Parameter<>(name, List.of(), false, schema, (given, value) -> {
            String text = value.asText().strip();
            var seconds = NUMBER.matcher(text).matches() ? new BigDecimal(text) : BigDecimal.ZERO;
            if (seconds.compareTo(BigDecimal.ONE) < 0 || seconds.compareTo(inSeconds(most)) > 0) {
                throw invalid(
                        given, "must be a number of seconds from 1 to " + inSeconds(most) + ", not " + show(value));
            }
            return Duration.ofMillis(seconds.movePointRight(3).longValue());
        });
    }

    private static BigDecimal inSeconds(Duration time) {
        return new BigDecimal(
                BigDecimal.valueOf(time.toMillis(), 3).stripTrailingZeros().toPlainString());
    }

    private static ObjectNode schema(String type, String description) {
        return Json.object().put("type", type).put("description", description);
    }

    private static String show(JsonNode value) {
        return Arguments.quote(value.isValueNode() ? value.asText() : value.toString());
    }

    static BelljarException invalid(String name, String problem) {
        return new BelljarException(ErrorCode.INVALID_ARGUMENT, "The argument " + name + " " + problem + ".");
    }
}
