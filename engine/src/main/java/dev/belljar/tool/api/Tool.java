package dev.belljar.tool.api;

import dev.belljar.core.Caller;
import java.util.List;

/** One entry of the catalogue. */
public interface Tool {
    String name();

    String title();

    /** Written for a model, and true of the image in use and of this caller's projects. */
    String description(Caller caller);

    ToolSpec.Hints hints();

    List<Parameter<?>> parameters();

    /** Whether the schema shows it. One that is not shown is still accepted. */
    default boolean shows(Parameter<?> parameter) {
        return true;
    }

    Class<? extends ToolReply> replyType();

    ToolReply call(Arguments arguments, ToolCall call);

    default ToolSpec spec(Caller caller) {
        return new ToolSpec(
                name(),
                title(),
                description(caller),
                Schemas.input(parameters().stream().filter(this::shows).toList()),
                Schemas.output(replyType()),
                hints());
    }
}
