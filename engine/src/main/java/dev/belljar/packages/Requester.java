package dev.belljar.packages;

/** The sandbox behind one request. */
public interface Requester {
    /** A download ends with its asker, so the limits on calls also bound the host's work. */
    boolean isWaiting();

    void warn(String sentence);
}
