package dev.belljar.admission;

/** Something held back from other calls, until it is closed. */
public interface Permit extends AutoCloseable {
    @Override
    void close();
}
