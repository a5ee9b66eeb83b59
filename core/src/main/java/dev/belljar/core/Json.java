package dev.belljar.core;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.SerializableString;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.CharacterEscapes;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The one JSON dialect: snake_case names, bounded nesting and size, no repeated keys, nothing after the value. */
public final class Json {
    private static final int MAX_DEPTH = 64;
    private static final int MAX_TOKENS = 250_000;

    public static final ObjectMapper MAPPER = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(MAX_DEPTH)
                            .maxTokenCount(MAX_TOKENS)
                            .build())
                    .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
                    .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                    .build())
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    private static final ObjectWriter STREAMING = MAPPER.writer()
            .without(StreamWriteFeature.AUTO_CLOSE_TARGET)
            .without(StreamWriteFeature.FLUSH_PASSED_TO_STREAM)
            .with(new LineBreaks());

    /** JSON escapes every line break but the three that only some readers split lines at. */
    private static final class LineBreaks extends CharacterEscapes {
        private static final long serialVersionUID = 1;

        @Override
        public int[] getEscapeCodesForAscii() {
            return standardAsciiEscapesForJSON();
        }

        @Override
        public @Nullable SerializableString getEscapeSequence(int character) {
            return character == 0x85 || character == 0x2028 || character == 0x2029
                    ? new SerializedString("\\u%04x".formatted(character))
                    : null;
        }
    }

    private Json() {}

    /** Does now the reflection that the first value of each type would wait for. */
    public static void learnToWrite(Class<?>... types) {
        Stream.of(types).forEach(MAPPER::writerFor);
    }

    public static void learnToRead(Class<?>... types) {
        Stream.of(types).forEach(MAPPER::readerFor);
    }

    public static ObjectNode object() {
        return JsonNodeFactory.instance.objectNode();
    }

    /** Reads a caller's JSON. {@code what} names it in the refusal, as in "The request body". */
    public static JsonNode parse(byte[] json, String what) {
        try (var parser = parser(json)) {
            return Objects.<JsonNode>requireNonNullElse(MAPPER.readTree(parser), MissingNode.getInstance());
        } catch (StreamConstraintsException e) {
            // Jackson ends its sentence with the name of the method that gives the limit.
            String cause = e.getOriginalMessage().replaceFirst(", from `.*`", "");
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT, what + " is past a limit of JSON: " + cause + ".", e);
        } catch (IOException e) {
            String cause = e instanceof JsonProcessingException bad ? plainly(bad) : e.getMessage();
            throw new BelljarException(ErrorCode.INVALID_ARGUMENT, what + " is not valid JSON: " + cause, e);
        }
    }

    /** Jackson's message, less its advice to programmers. */
    private static String plainly(JsonProcessingException bad) {
        String message = bad.getOriginalMessage();
        if (message.startsWith("Trailing token")) {
            return "a second value follows the first";
        }
        return message.replaceAll("\\[Source: [^;]*; ([^]]*)]", "$1")
                .replaceFirst("(: enable `\\w+\\.| \\(not recognized as one since Feature ').*", "");
    }

    /** How many names, values and brackets {@link #parse} would read. It builds nothing. */
    public static int countTokens(byte[] json) {
        int count = 0;
        try (var parser = parser(json)) {
            while (parser.nextToken() != null) {
                count++;
            }
        } catch (IOException e) {
            // Parsing stops at the same place, and says why.
        }
        return count;
    }

    /** From a factory of its own, since one keeps thousands of the names that it has seen, however long they are. */
    private static JsonParser parser(byte[] json) throws IOException {
        return MAPPER.getFactory().copy().createParser(json);
    }

    /** Writes one line's worth, in pieces: with escapes, a run's output can be six times its size. Does not flush. */
    public static void write(OutputStream out, Object value) throws IOException {
        STREAMING.writeValue(out, value);
    }

    public static byte[] bytes(Object value) {
        try {
            return MAPPER.writeValueAsBytes(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
