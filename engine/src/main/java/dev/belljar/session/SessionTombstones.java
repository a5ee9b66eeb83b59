package dev.belljar.session;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.store.Store;
import dev.belljar.workspace.Projects;
import java.util.Optional;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Which sessions have had a state, and why it went. They are kept on disk, so that a caller is told after a restart too.
 * A session works on if the disk does not.
 */
record SessionTombstones(Store store, Projects projects) {
    /** What holds until a better reason is known, as after a crash. */
    static final String ELSEWHERE = "it lived in a Belljar process that has stopped, or in another one";

    private static final Logger LOG = LoggerFactory.getLogger(SessionTombstones.class);

    /** A session takes a number when it begins and another when it ends. */
    private static final int KEPT_PER_ACCOUNT = 10_000;

    Optional<String> find(SessionKey key) {
        try {
            return store.read(handle -> find(handle, key));
        } catch (BelljarException e) {
            LOG.warn("Whether a session had an earlier state is unknown: {}", e.getMessage());
            return Optional.empty();
        }
    }

    void leave(SessionKey key, String reason) {
        try {
            write(key.caller(), handle -> leave(handle, key, reason));
        } catch (BelljarException e) {
            LOG.warn("A session's trace was not stored: {}", e.getMessage());
        }
    }

    void erase(Caller user) {
        write(
                user,
                handle -> handle.execute(
                        "DELETE FROM session_traces WHERE account = ? AND user_id = ?", user.account(), user(user)));
    }

    Optional<String> find(Handle handle, SessionKey key) {
        return handle.select(
                        "SELECT reason FROM session_traces WHERE account = ? AND user_id = ? AND id = ?",
                        key.caller().account(),
                        user(key.caller()),
                        id(key))
                .mapTo(String.class)
                .findOne();
    }

    /** Returns how many old ones made way. */
    int leave(Handle handle, SessionKey key, String reason) {
        String account = key.caller().account();
        long number = handle.select(
                        "SELECT COALESCE(MAX(number), 0) + 1 FROM session_traces WHERE account = ?", account)
                .mapTo(Long.class)
                .one();
        handle.execute(
                "INSERT INTO session_traces (account, user_id, id, number, reason) VALUES (?, ?, ?, ?, ?)"
                        + " ON CONFLICT (account, user_id, id) DO UPDATE SET number = excluded.number, reason = excluded.reason",
                account,
                user(key.caller()),
                id(key),
                number,
                reason);
        return handle.execute(
                "DELETE FROM session_traces WHERE account = ? AND number <= ?", account, number - 2 * KEPT_PER_ACCOUNT);
    }

    /** Each real folder has sessions of its own. No id has a control character, so this is no other session's. */
    private String id(SessionKey key) {
        var usual = projects.open(key.caller(), Projects.DEFAULT);
        return usual.isFolder() ? usual.id() + "\t" + key.id() : key.id();
    }

    private void write(Caller caller, Function<Handle, Integer> work) {
        var _ = store.isShared() ? store.transaction(caller.account(), work) : store.hastyTransaction(work);
    }

    private static String user(Caller caller) {
        return caller.user().orElse("");
    }
}
