package dev.belljar.sandbox;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;

/** The process that waits in a ready sandbox for one program, or for a session's next cell. */
public interface Worker {
    /** Adds to its stdin. It blocks while that is a full pipe. */
    void supply(byte[] stdin, boolean last) throws IOException;

    /**
     * Gives it the code.
     *
     * @param backstop when a guest that may be out of reach should end itself */
    void start(Program program, Optional<Duration> backstop) throws IOException;

    /**
     * Passes the output on until nothing of the program runs. Past the program's limit, at least one more byte is passed.
     *
     * @param onExit is called if the main process ends while others go on
     */
    Ending await(OutputListener listener, Runnable onExit) throws IOException;

    /** Kills all of the program's processes, and leaves the sandbox able to say so. From any thread. */
    void kill() throws IOException;

    /** A cell's answer, once it has ended. */
    default Optional<byte[]> reply() {
        return Optional.empty();
    }
}
