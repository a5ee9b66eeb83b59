package dev.belljar.runtime;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the interpreter says of a cell. It shares a process with the code, so this is data and no more.
 *
 * @param rebound whether the cell bound or deleted a variable
 * @param text the answer to VARS, CLEAR or MODULES
 */
public record CellReply(
        @Nullable String result,
        List<String> variables,
        boolean rebound,
        @Nullable CellError error,
        @Nullable String html,
        String text,
        List<String> warnings) {}
