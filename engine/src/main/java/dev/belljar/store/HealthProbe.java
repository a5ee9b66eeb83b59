package dev.belljar.store;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Whether a store's services answer. They are asked at most once a second, however many want to know. */
final class HealthProbe {
    private static final Duration EVERY = Duration.ofSeconds(1);

    private final Runnable probe;
    private final AtomicBoolean checking = new AtomicBoolean();
    private volatile long nextCheck = System.nanoTime();
    private volatile @Nullable BelljarException outage;

    HealthProbe(Runnable probe) {
        this.probe = probe;
    }

    void check(Duration patience) {
        if (System.nanoTime() - nextCheck >= 0 && checking.compareAndSet(false, true)) {
            try {
                if (!Thread.startVirtualThread(this::ask).join(patience)) {
                    outage = new BelljarException(
                            ErrorCode.UNAVAILABLE, "The database or the S3 store does not answer. Try again shortly.");
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
        var known = outage;
        if (known != null) {
            throw new BelljarException(ErrorCode.UNAVAILABLE, known.getMessage(), known);
        }
    }

    private void ask() {
        try {
            probe.run();
            outage = null;
        } catch (BelljarException e) {
            outage = e;
        } finally {
            nextCheck = System.nanoTime() + EVERY.toNanos();
            checking.set(false);
        }
    }
}
