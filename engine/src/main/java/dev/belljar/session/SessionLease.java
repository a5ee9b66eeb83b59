package dev.belljar.session;

import dev.belljar.core.BelljarException;
import java.util.Optional;
import org.jdbi.v3.core.Handle;

/** This process's right to one session. */
interface SessionLease {
    /** Why the earlier state of a session with this id has gone, if there was one. */
    Optional<String> earlierLoss();

    /** Asks the database. */
    boolean isHeld();

    /** Like {@link #isHeld}, for a call that has run and must be answered: if the database cannot say, it has not. */
    default boolean hasGone() {
        try {
            return !isHeld();
        } catch (BelljarException e) {
            return false;
        }
    }

    /** Whether it is known to have gone to another. That is for good. */
    boolean isLost();

    /** Throws unless it is held, which it then is until the transaction ends. */
    void fence(Handle handle);

    /** It never throws. */
    void release();

    /** That of a process that is no replica, whose sessions are all its own. */
    record Outright(Optional<String> earlierLoss) implements SessionLease {
        @Override
        public boolean isHeld() {
            return true;
        }

        @Override
        public boolean isLost() {
            return false;
        }

        @Override
        public void fence(Handle handle) {}

        @Override
        public void release() {}
    }
}
