package dev.belljar.store;

/** A lock that is held until it is closed. */
public interface Held extends AutoCloseable {
    @Override
    void close();
}
