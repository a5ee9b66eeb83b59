package dev.belljar.store.sql;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.disk.HeldLock;
import java.time.Duration;

/** Those who are using content just now, in any process. One that dies is no longer among them. */
public interface BlobReaders {
    Duration PATIENCE = Duration.ofSeconds(60);

    HeldLock enter();

    /** Returns once all who had entered before have left. */
    void outwait();

    static BelljarException stillReading() {
        return new BelljarException(
                ErrorCode.BUSY,
                "The versions are removed, but runs or a backup are still reading their content, so its space is not"
                        + " free yet. Try again shortly.");
    }
}
