package dev.belljar.replica;

/** A replica was not reached, so nothing has been asked of it. */
public final class ReplicaUnreachable extends Exception {
    private static final long serialVersionUID = 1;

    private final boolean absent;

    /** @param absent whether something said that it is not there, where silence might only mean that it is slow */
    public ReplicaUnreachable(String why, boolean absent, Throwable cause) {
        super(why, cause);
        this.absent = absent;
    }

    boolean isAbsent() {
        return absent;
    }
}
