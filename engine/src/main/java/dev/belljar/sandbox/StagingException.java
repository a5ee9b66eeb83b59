package dev.belljar.sandbox;

import java.io.IOException;

/** The sandbox could not take its files, and has ended. No code has run. The message is a clause that gives the cause. */
public final class StagingException extends IOException {
    private static final long serialVersionUID = 1;

    private final boolean outOfRoom;

    StagingException(String message, boolean outOfRoom, IOException cause) {
        super(message, cause);
        this.outOfRoom = outOfRoom;
    }

    /** Whether bytes, inodes or memory ran out, so that fewer files would do. */
    public boolean isOutOfRoom() {
        return outOfRoom;
    }
}
