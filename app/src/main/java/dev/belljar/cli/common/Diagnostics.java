package dev.belljar.cli.common;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;

/** What a command says of itself, apart from its results. */
public final class Diagnostics {
    public static final int BROKEN_PIPE = 128 + 13;

    private Diagnostics() {}

    /** Belljar's own words go to stderr, marked, so that they are never taken for a program's output. */
    public static void say(String message) {
        System.err.println("belljar: " + Terminal.text(message));
    }

    /** A warning may quote what a sandbox wrote, so it is kept to one line. */
    public static void warn(String sentence) {
        say(Text.visible(sentence));
    }

    public static BelljarException invalid(String message) {
        return new BelljarException(ErrorCode.INVALID_ARGUMENT, message);
    }
}
