package dev.belljar.sandbox;

import java.io.IOException;
import java.util.List;

/** The sandbox could not take all of its files. No code has run. The message is a clause that gives the cause. */
public final class StagingException extends IOException {
    private static final long serialVersionUID = 1;

    private final boolean outOfRoom;
    private final transient List<String> missing;

    StagingException(String message, boolean outOfRoom, List<String> missing, IOException cause) {
        super(message, cause);
        this.outOfRoom = outOfRoom;
        this.missing = List.copyOf(missing);
    }

    /** If the sandbox is still alive: the paths at which no file is now, and which it has forgotten. All others arrived. */
    public List<String> missing() {
        return missing;
    }

    /** Whether bytes, inodes or memory ran out, so that fewer files would do. */
    public boolean isOutOfRoom() {
        return outOfRoom;
    }
}
