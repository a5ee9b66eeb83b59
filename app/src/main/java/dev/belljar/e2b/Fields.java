package dev.belljar.e2b;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import java.time.Duration;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** A request's JSON object. Null means absent, a wrong type is refused by name, and a name that a later SDK adds is ignored. */
record Fields(JsonNode json) {
    static Fields parse(byte[] body) {
        var json = Json.parse(body, "The request body");
        if (!json.isObject() && !json.isMissingNode() && !json.isNull()) {
            throw wrong("The request body", "an object");
        }
        return new Fields(json);
    }

    /** Whether it is there, and not empty. */
    boolean has(String name) {
        return find(name)
                .filter(value -> !value.isContainerNode() || !value.isEmpty())
                .isPresent();
    }

    Fields object(String name) {
        return new Fields(find(name, JsonNode::isObject, "an object").orElse(MissingNode.getInstance()));
    }

    Optional<String> text(String name) {
        return find(name, JsonNode::isTextual, "a string").map(JsonNode::textValue);
    }

    boolean flag(String name, boolean usual) {
        return find(name, JsonNode::isBoolean, "true or false")
                .map(JsonNode::booleanValue)
                .orElse(usual);
    }

    Optional<Integer> count(String name) {
        return find(
                        name,
                        value -> value.canConvertToExactIntegral() && value.canConvertToInt() && value.intValue() >= 0,
                        "a whole number from 0 to " + Integer.MAX_VALUE)
                .map(JsonNode::intValue);
    }

    Optional<Duration> seconds(String name) {
        return count(name).map(Duration::ofSeconds);
    }

    Optional<byte[]> bytes(String name) {
        return text(name).map(text -> base64(name, text));
    }

    List<String> texts(String name) {
        return find(
                        name,
                        value -> value.isArray() && value.valueStream().allMatch(JsonNode::isTextual),
                        "a list of strings")
                .map(value -> value.valueStream().map(JsonNode::textValue).toList())
                .orElse(List.of());
    }

    Map<String, String> map(String name) {
        var map = new LinkedHashMap<String, String>();
        find(
                        name,
                        value -> value.isObject() && value.valueStream().allMatch(JsonNode::isTextual),
                        "an object of strings")
                .ifPresent(value -> value.forEachEntry((key, each) -> map.put(key, each.textValue())));
        return map;
    }

    static long number(String name, String text) {
        try {
            return Long.parseLong(text);
        } catch (NumberFormatException e) {
            throw wrong(name, "a whole number");
        }
    }

    static byte[] base64(String name, String text) {
        try {
            return Base64.getDecoder().decode(text.replace('-', '+').replace('_', '/'));
        } catch (IllegalArgumentException e) {
            throw wrong(name, "base64");
        }
    }

    static BelljarException wrong(String name, String expected) {
        return new BelljarException(ErrorCode.INVALID_ARGUMENT, name + " must be " + expected + ".");
    }

    private Optional<JsonNode> find(String name) {
        return Optional.ofNullable(json.get(name)).filter(value -> !value.isNull());
    }

    private Optional<JsonNode> find(String name, Predicate<JsonNode> fits, String expected) {
        var found = find(name);
        if (found.filter(fits.negate()).isPresent()) {
            throw wrong(name, expected);
        }
        return found;
    }
}
