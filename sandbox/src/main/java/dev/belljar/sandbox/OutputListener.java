package dev.belljar.sandbox;

/** Hears a program's output as it is written. */
@FunctionalInterface
public interface OutputListener {
    OutputListener NONE = (channel, bytes) -> {};

    enum Channel {
        STDOUT,
        STDERR
    }

    /**
     * Called by one thread at a time, with no more in all than the output limit of each channel. A chunk may end
     * inside a character. The listener of a tool call is called on the caller's own thread, and may block
     * without holding up the program. If it throws, the run is cancelled.
     */
    void output(Channel channel, byte[] bytes);

    /** Whether it also wants what is past the limit, as a command's own stdout does. The program then waits for it. */
    default boolean takesAll() {
        return false;
    }
}
