package dev.belljar.project;

import org.jdbi.v3.core.Handle;

/** Rows that are written with a commit's versions, in its transaction. If it throws, there is no commit. */
public interface Rider<T> {
    static <T> Rider<T> none() {
        return (_, _) -> {};
    }

    void write(Handle handle, T made);
}
