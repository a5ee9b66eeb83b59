package dev.belljar.store.disk;

/** A lock that is held until it is closed. */
public interface HeldLock extends AutoCloseable {
    @Override
    void close();
}
