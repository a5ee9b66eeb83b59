package dev.belljar.workspace.versions;

import static dev.belljar.workspace.versions.RunPosition.micros;

import dev.belljar.core.Caller;
import dev.belljar.core.Sha256;
import dev.belljar.store.Store;
import java.time.Duration;
import java.time.Instant;
import org.jdbi.v3.core.Handle;

/** Recent erasures, within a transaction. A call that was under way in any process must not put back what one removed. */
public record RecentErasures(Handle handle) {
    /** Far longer than any call. */
    private static final Duration REMEMBERED = Duration.ofDays(1);

    /** Whether the caller's user has been erased since then. */
    public boolean tookUser(Caller caller, Instant since) {
        return caller.user()
                .filter(user -> took(id(caller.account(), user), since))
                .isPresent();
    }

    /** Whether that user or the project has. An empty id stands for no project. */
    public boolean tookEither(Caller caller, String projectId, Instant since) {
        return tookUser(caller, since) || (!projectId.isEmpty() && took(projectId, since));
    }

    public int forgetOld(Store store) {
        return handle.execute(
                "DELETE FROM erasures WHERE " + store.unlessLocked("erasures", "erased_us < ?"),
                micros(Instant.now().minus(REMEMBERED)));
    }

    void noteUser(String account, String user) {
        note(id(account, user));
    }

    void note(String id) {
        handle.execute(
                "INSERT INTO erasures (id, erased_us) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET erased_us = excluded.erased_us",
                id,
                micros(Instant.now()));
    }

    private boolean took(String id, Instant since) {
        return handle.select("SELECT 1 FROM erasures WHERE id = ? AND erased_us >= ?", id, micros(since))
                .mapTo(Integer.class)
                .findOne()
                .isPresent();
    }

    private static String id(String account, String user) {
        return Sha256.of(account + "\0" + user);
    }
}
