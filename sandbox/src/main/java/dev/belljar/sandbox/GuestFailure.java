package dev.belljar.sandbox;

import java.io.IOException;

/** A supervisor's own report that it cannot go on. */
public final class GuestFailure extends IOException {
    private static final long serialVersionUID = 1;

    private final String reason;

    GuestFailure(String reason, String message) {
        super(message);
        this.reason = reason;
    }

    /** A command's folder is not there. */
    public boolean isFolderMissing() {
        return reason.equals("no_folder");
    }

    public boolean isInterpreterMissing() {
        return "interpreter_missing".equals(reason);
    }

    boolean isOutOfRoom() {
        return "out_of_room".equals(reason);
    }
}
