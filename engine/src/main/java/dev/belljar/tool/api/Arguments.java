package dev.belljar.tool.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** A call's arguments, all of them checked before the tool does anything. */
public final class Arguments {
    private static final int QUOTE_LENGTH = 60;

    private final Map<String, Object> values;

    private Arguments(Map<String, Object> values) {
        this.values = values;
    }

    public static Arguments check(List<Parameter<?>> parameters, JsonNode given) {
        if (!given.isObject() && !given.isNull() && !given.isMissingNode()) {
            throw new BelljarException(ErrorCode.INVALID_ARGUMENT, "The arguments must be a JSON object.");
        }
        var values = new HashMap<String, Object>();
        for (var entry : given.properties()) {
            if (entry.getValue().isNull()) {
                continue;
            }
            var parameter = named(parameters, entry.getKey());
            Object value = parameter.reader().apply(entry.getKey(), entry.getValue());
            Object earlier = values.put(parameter.name(), value);
            if (earlier != null && !earlier.equals(value)) {
                throw Parameter.invalid(
                        parameter.name(),
                        "disagrees with " + String.join(", ", parameter.aliases()) + ". Send one of them");
            }
        }
        for (var parameter : parameters) {
            if (parameter.required() && !values.containsKey(parameter.name())) {
                throw Parameter.invalid(parameter.name(), "is required");
            }
        }
        return new Arguments(values);
    }

    /** The value of a required parameter. */
    public <T> T get(Parameter<T> parameter) {
        return find(parameter).orElseThrow();
    }

    @SuppressWarnings("unchecked")
    public // The value came from this parameter's reader.
    <T> Optional<T> find(Parameter<T> parameter) {
        return Optional.ofNullable((T) values.get(parameter.name()));
    }

    /** A caller's text, made short and safe for a message. */
    public static String quote(String text) {
        boolean whole = text.codePointCount(0, text.length()) <= QUOTE_LENGTH;
        return TextNode.valueOf(whole ? text : text.substring(0, text.offsetByCodePoints(0, QUOTE_LENGTH)) + "...")
                .toString();
    }

    private static Parameter<?> named(List<Parameter<?>> parameters, String name) {
        for (var parameter : parameters) {
            if (parameter.name().equals(name) || parameter.aliases().contains(name)) {
                return parameter;
            }
        }
        String known = parameters.stream().map(Parameter::name).collect(Collectors.joining(", "));
        throw Parameter.invalid(quote(name), "is unknown. The arguments are: " + known);
    }
}
