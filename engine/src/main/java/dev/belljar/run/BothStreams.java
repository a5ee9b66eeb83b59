package dev.belljar.run;

import dev.belljar.core.Utf8Chunks;
import dev.belljar.sandbox.OutputListener.Channel;

/** Joins stdout and stderr as they arrive. */
final class BothStreams {
    private final Utf8Chunks stdout = new Utf8Chunks();
    private final Utf8Chunks stderr = new Utf8Chunks();
    private final StringBuilder text = new StringBuilder();

    void add(Channel channel, byte[] bytes) {
        text.append((channel == Channel.STDOUT ? stdout : stderr).decode(bytes));
    }

    /** A stream that was cut loses its half of a character; one that ended in a half shows U+FFFD. */
    String text(boolean stdoutCut, boolean stderrCut) {
        return text + (stdoutCut ? "" : stdout.finish()) + (stderrCut ? "" : stderr.finish());
    }
}
