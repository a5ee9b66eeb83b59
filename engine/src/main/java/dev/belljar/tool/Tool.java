package dev.belljar.tool;

import java.util.List;

/** One entry of the catalogue. */
interface Tool {
    String name();

    String title();

    /** Written for a model, and true of the image in use. */
    String description();

    ToolSpec.Hints hints();

    List<Parameter<?>> parameters();

    Class<? extends Reply> replyType();

    Reply call(Arguments arguments, Call call);
}
