package dev.belljar.workspace.checkout;

import org.jdbi.v3.core.Handle;

/** Rows that are written with a commit's versions, in its transaction. If it throws, there is no commit. */
public interface CommitHook<T> {
    static <T> CommitHook<T> none() {
        return (_, _) -> {};
    }

    void write(Handle handle, T made);
}
