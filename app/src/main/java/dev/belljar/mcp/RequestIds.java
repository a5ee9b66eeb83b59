package dev.belljar.mcp;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BigIntegerNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.io.IOException;
import java.io.InputStream;

/** Finds the id in a message that is refused unread. An error without it would leave the client waiting. */
final class RequestIds {
    private static final int MAX_ID_LENGTH = 4096;

    /** It keeps neither the strings that it skips nor the names, so any length of message takes little memory. */
    private static final JsonFactory SCANNER = JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(MAX_ID_LENGTH)
                    .build())
            .build();

    private RequestIds() {}

    /** The null node if there is no id before the first fault. */
    static JsonNode find(InputStream message) {
        try (var parser = SCANNER.createParser(message)) {
            if (parser.nextToken() == JsonToken.START_OBJECT) {
                for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                    var value = parser.nextToken();
                    if (name.equals("id") && value == JsonToken.VALUE_STRING) {
                        return TextNode.valueOf(parser.getText());
                    }
                    if (name.equals("id") && value == JsonToken.VALUE_NUMBER_INT) {
                        return BigIntegerNode.valueOf(parser.getBigIntegerValue());
                    }
                    parser.skipChildren();
                }
            }
            return NullNode.instance;
        } catch (IOException e) {
            return NullNode.instance;
        }
    }
}
