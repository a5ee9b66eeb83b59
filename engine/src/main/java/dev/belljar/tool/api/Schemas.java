package dev.belljar.tool.api;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.attest.Envelope;
import dev.belljar.attest.StoredReceipt;
import dev.belljar.core.Doc;
import dev.belljar.core.Json;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** JSON Schemas, made from the same declarations that read a tool's arguments and write its result. */
public final class Schemas {
    private Schemas() {}

    public static ObjectNode input(List<Parameter<?>> parameters) {
        var schema = Json.object().put("type", "object");
        var properties = schema.putObject("properties");
        var required = schema.putArray("required");
        for (var parameter : parameters) {
            properties.set(parameter.name(), parameter.schema().deepCopy());
            if (parameter.required()) {
                required.add(parameter.name());
            }
        }
        return schema;
    }

    public static ObjectNode output(Class<?> record) {
        var schema = Json.object().put("type", "object");
        addFields(record, schema);
        return schema;
    }

    private static void addFields(Class<?> record, ObjectNode schema) {
        for (var component : record.getRecordComponents()) {
            if (component.getAccessor().isAnnotationPresent(JsonIgnore.class)) {
                continue;
            }
            if (component.getAccessor().isAnnotationPresent(JsonUnwrapped.class)) {
                addFields(component.getType(), schema);
                var ignored = component.getAccessor().getAnnotation(JsonIgnoreProperties.class);
                if (ignored != null) {
                    schema.withObjectProperty("properties").remove(List.of(ignored.value()));
                }
                continue;
            }
            var field = of(component.getGenericType());
            boolean leftOutIfNull = component.getAccessor().isAnnotationPresent(JsonInclude.class);
            if (component.getAnnotatedType().isAnnotationPresent(Nullable.class) && !leftOutIfNull) {
                String type = field.path("type").asText();
                field.putArray("type").add(type).add("null");
            }
            var doc = component.getAnnotation(Doc.class);
            if (doc != null) {
                field.put("description", doc.value());
            }
            var renamed = component.getAccessor().getAnnotation(JsonProperty.class);
            String name = renamed != null
                    ? renamed.value()
                    : PropertyNamingStrategies.SnakeCaseStrategy.INSTANCE.translate(component.getName());
            schema.withObjectProperty("properties").set(name, field);
            if (!component.isAnnotationPresent(Attached.class) && !leftOutIfNull) {
                schema.withArrayProperty("required").add(name);
            }
        }
    }

    private static ObjectNode of(Type type) {
        var schema = Json.object();
        if (type instanceof ParameterizedType list && list.getRawType().equals(List.class)) {
            schema.put("type", "array").set("items", of(list.getActualTypeArguments()[0]));
            return schema;
        }
        var plain = (Class<?>) type;
        if (plain.equals(StoredReceipt.class)) {
            return output(Envelope.class);
        }
        if (plain.isRecord()) {
            return output(plain);
        }
        if (plain.isEnum()) {
            schema.put("type", "string").set("enum", Json.MAPPER.valueToTree(plain.getEnumConstants()));
            return schema;
        }
        return schema.put(
                "type",
                switch (plain.getSimpleName()) {
                    case "String" -> "string";
                    case "double", "BigDecimal" -> "number";
                    case "boolean", "Boolean" -> "boolean";
                    case "int", "long", "Integer", "Long" -> "integer";
                    default -> throw new IllegalArgumentException("No schema for " + type);
                });
    }
}
