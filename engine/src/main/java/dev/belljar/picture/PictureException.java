package dev.belljar.picture;

/** A file cannot be shown as a picture. */
public final class PictureException extends Exception {
    private static final long serialVersionUID = 1;

    private final String reason;

    public PictureException(String reason) {
        super(reason);
        this.reason = reason;
    }

    /** A clause, with nothing in it that the file or a sandbox chose. */
    public String reason() {
        return reason;
    }
}
