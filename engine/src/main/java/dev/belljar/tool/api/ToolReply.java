package dev.belljar.tool.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.Json;
import java.util.List;

/** A tool's result. It is a record whose components, in snake_case, are the fields of the structured result. */
public interface ToolReply {
    /** What a model reads in place of the fields: at most {@value ModelText#MAX_LENGTH} characters. */
    String modelText();

    /** The structured result. */
    default ObjectNode toJson() {
        return Json.MAPPER.valueToTree(this);
    }

    default Presentation present() {
        return new Presentation(modelText(), toJson(), List.of());
    }
}
