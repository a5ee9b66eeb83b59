package dev.belljar.tool.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/**
 * A reply for a way in that can hand a model pictures and binary content as such, as MCP can.
 *
 * @param fields the structured result, without what the items carry
 */
public record Presentation(String text, ObjectNode fields, List<Item> items) {
    public sealed interface Item {}

    public record Image(String mimeType, String base64) implements Item {}

    public record Binary(FileAddress address, String base64) implements Item {}
}
