package dev.belljar.tool.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * One argument of a tool: its schema, and how to read it as models really send it. A value out of range is refused by
 * name, never clamped.
 *
 * @param aliases other names for it, which the schema leaves out
 * @param reader takes the name as the caller wrote it, and a value that is not null
 */
public record Parameter<T>(
        String name,
        List<String> aliases,
        boolean required,
        ObjectNode schema,
        BiFunction<String, JsonNode, T> reader) {
    private static final ByteSize MAX_WORD = ByteSize.kibibytes(8);
    private static final int MAX_LIST_TEXT = 256 << 10;
    private static final Pattern NUMBER =
            Pattern.compile("[-+]?(\\d{1,20}(\\.\\d{0,20})?|\\.\\d{1,20})([eE][-+]?\\d)?");

    public Parameter<T> asRequired() {
        return new Parameter<>(name, aliases, true, schema, reader);
    }

    public Parameter<T> alias(String other) {
        return new Parameter<>(name, List.of(other), required, schema, reader);
    }

    /** The same argument, read on into a value. A refusal by {@code next} is made to name it. */
    public <R> Parameter<R> map(Function<T, R> next) {
        return new Parameter<>(name, aliases, required, schema, (given, value) -> {
            T read = reader.apply(given, value);
            try {
                return next.apply(read);
            } catch (BelljarException e) {
                throw new BelljarException(e.code(), "The argument " + given + " was refused. " + e.getMessage(), e);
            }
        });
    }

    public static Parameter<String> text(String name, ByteSize limit, String description) {
        return text(name, limit, description, "Send less.");
    }

    public static Parameter<String> word(String name, String description) {
        return text(name, MAX_WORD, description, "Send less.");
    }

    /**
     * A text of bounded size.
     *
     * @param remedy what to do about a text over the limit
     */
    public static Parameter<String> text(String name, ByteSize limit, String description, String remedy) {
        return new Parameter<>(
                name,
                List.of(),
                false,
                schema("string", description),
                (given, value) -> readText(given, value, limit, remedy));
    }

    private static String readText(String given, JsonNode value, ByteSize limit, String remedy) {
        // A model that means the text 5 often sends the number.
        if (value.isContainerNode()) {
            throw invalid(given, "must be a string, not " + (value.isArray() ? "a list" : "an object"));
        }
        if (value.isFloatingPointNumber()) {
            throw invalid(given, "must be a string, in quotation marks: as a number, 1.10 cannot be told from 1.1");
        }
        String text = value.asText();
        if (text.codePoints().anyMatch(each -> Character.getType(each) == Character.SURROGATE)) {
            throw invalid(given, "is not valid Unicode: it has half of a surrogate pair");
        }
        int size = text.getBytes(UTF_8).length;
        if (size > limit.bytes()) {
            throw tooLarge(given, size + " bytes", limit, remedy);
        }
        return text;
    }

    /** A list of short texts. One text stands for a list of one, unless it is a list written as JSON. */
    public static Parameter<List<String>> words(String name, int most, String description) {
        // No maxItems: Gemini refuses a request whose tools allow more than about 1,000 items in all.
        var schema = schema("array", description);
        schema.putObject("items").put("type", "string");
        return new Parameter<>(name, List.of(), false, schema, (given, value) -> {
            var list = asList(value);
            if (list.size() > most) {
                throw tooLarge(given, list.size() + " items", most, "Send fewer.");
            }
            return list.valueStream()
                    .map(item -> {
                        if (item.isNull() || item.isContainerNode()) {
                            throw invalid(given, "must be a list of strings, and holds " + show(item));
                        }
                        return readText(given, item, MAX_WORD, "Send less.");
                    })
                    .toList();
        });
    }

    private static JsonNode asList(JsonNode value) {
        if (value.isArray()) {
            return value;
        }
        if (value.asText().length() <= MAX_LIST_TEXT && value.asText().strip().startsWith("[")) {
            try {
                var list = Json.parse(value.asText().getBytes(UTF_8), "The list");
                if (list.valueStream().allMatch(JsonNode::isTextual)) {
                    return list;
                }
            } catch (BelljarException e) {
                // A name or a glob, such as [ab].csv.
            }
        }
        return Json.MAPPER.createArrayNode().add(value);
    }

    public static Parameter<Long> integer(String name, long least, long most, String description) {
        var schema = schema("integer", description).put("minimum", least);
        if (most < Integer.MAX_VALUE) {
            schema.put("maximum", most);
        }
        return new Parameter<>(
                name,
                List.of(),
                false,
                schema,
                (given, value) -> number(value)
                        .filter(number -> number.stripTrailingZeros().scale() <= 0)
                        .filter(number -> isWithin(number, BigDecimal.valueOf(least), BigDecimal.valueOf(most)))
                        .orElseThrow(() -> invalid(
                                given, "must be a whole number from " + least + " to " + most + ", not " + show(value)))
                        .longValueExact());
    }

    /** False unless it is sent. */
    public static Parameter<Boolean> flag(String name, String description) {
        return flag(name, false, description);
    }

    public static Parameter<Boolean> flag(String name, boolean fallback, String description) {
        var schema = schema("boolean", description).put("default", fallback);
        return new Parameter<>(name, List.of(), false, schema, (given, value) -> switch (lower(value)) {
            case "true", "1" -> true;
            case "false", "0" -> false;
            default -> throw invalid(given, "must be true or false, not " + show(value));
        });
    }

    /**
     * One of a few names.
     *
     * @param shown the names in the schema; {@code named} is asked in lower case, and may know others
     */
    public static <T> Parameter<T> choice(
            String name, List<String> shown, String description, Function<String, Optional<T>> named) {
        var schema = schema("string", description);
        shown.forEach(schema.putArray("enum")::add);
        return new Parameter<>(
                name,
                List.of(),
                false,
                schema,
                (given, value) -> named.apply(lower(value))
                        .orElseThrow(() ->
                                invalid(given, "must be one of " + String.join(", ", shown) + ", not " + show(value))));
    }

    public static Parameter<Duration> seconds(String name, Duration fallback, Duration most, String description) {
        return seconds(name, Duration.ofSeconds(1), fallback, most, description);
    }

    public static Parameter<Duration> seconds(
            String name, Duration least, Duration fallback, Duration most, String description) {
        var schema = schema("number", description)
                .put("minimum", inSeconds(least))
                .put("maximum", inSeconds(most))
                .put("default", inSeconds(fallback));
        return new Parameter<>(name, List.of(), false, schema, (given, value) -> {
            var seconds = number(value).orElse(BigDecimal.ZERO);
            if (!isWithin(seconds, inSeconds(least), inSeconds(most))) {
                throw invalid(
                        given,
                        "must be a number of seconds from " + inSeconds(least) + " to " + inSeconds(most) + ", not "
                                + show(value));
            }
            return Duration.ofMillis(seconds.movePointRight(3).longValue());
        });
    }

    private static Optional<BigDecimal> number(JsonNode value) {
        return Optional.of(lower(value)).filter(NUMBER.asMatchPredicate()).map(BigDecimal::new);
    }

    private static boolean isWithin(BigDecimal number, BigDecimal least, BigDecimal most) {
        return number.compareTo(least) >= 0 && number.compareTo(most) <= 0;
    }

    private static String lower(JsonNode value) {
        return value.asText().strip().toLowerCase(Locale.ROOT);
    }

    public static BigDecimal inSeconds(Duration time) {
        return new BigDecimal(
                BigDecimal.valueOf(time.toMillis(), 3).stripTrailingZeros().toPlainString());
    }

    private static ObjectNode schema(String type, String description) {
        return Json.object().put("type", type).put("description", description);
    }

    private static String show(JsonNode value) {
        return Arguments.quote(value.isValueNode() ? value.asText() : value.toString());
    }

    public static BelljarException tooLarge(String name, String size, Object limit, String remedy) {
        return new BelljarException(
                ErrorCode.TOO_LARGE,
                "The argument " + name + " is " + size + ", and the limit is " + limit + ". " + remedy);
    }

    public static BelljarException invalid(String name, String problem) {
        return new BelljarException(ErrorCode.INVALID_ARGUMENT, "The argument " + name + " " + problem + ".");
    }
}
