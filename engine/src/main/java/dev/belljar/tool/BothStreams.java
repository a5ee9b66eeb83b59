package dev.belljar.tool;

import dev.belljar.core.Utf8Chunks;
import dev.belljar.sandbox.OutputListener;

/** Joins stdout and stderr as they arrive, and passes them on. It hears no more than the run keeps of each. */
final class BothStreams implements OutputListener {
    private final OutputListener next;
    private final Utf8Chunks stdout = new Utf8Chunks();
    private final Utf8Chunks stderr = new Utf8Chunks();
    private final StringBuilder text = new StringBuilder();

    BothStreams(OutputListener next) {
        this.next = next;
    }

    @Override
    public void output(Channel channel, byte[] bytes) {
        text.append((channel == Channel.STDOUT ? stdout : stderr).decode(bytes));
        next.output(channel, bytes);
    }

    /** A stream that was cut loses its half of a character; one that ended in a half shows U+FFFD. */
    String text(boolean stdoutCut, boolean stderrCut) {
        return text + (stdoutCut ? "" : stdout.finish()) + (stderrCut ? "" : stderr.finish());
    }
}
