package dev.belljar.sandboxfusion;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.NotConfiguredException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Keeps a call to /run_code from being turned away while it may still wait. verl tries only three times, three seconds
 * apart in all, and then scores the program as failed.
 *
 * @param arrived by {@link System#nanoTime}
 * @param stopping a server that is stopping refuses at once, so that the next try can reach another
 */
public record BusyRetry(long arrived, Cancellation cancellation, BooleanSupplier stopping) {
    private static final Duration FIRST_PAUSE = Duration.ofMillis(25);
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(500);

    /** What is left of a time that began with the call's arrival. */
    Duration left(Duration patience) {
        return patience.minusNanos(System.nanoTime() - arrived);
    }

    /** Tries again after each refusal that may pass, and throws the last one when the patience is at its end. */
    public <T> T get(Duration patience, Supplier<T> attempt) {
        for (var pause = FIRST_PAUSE; ; pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE))) {
            try {
                return attempt.get();
            } catch (BelljarException e) {
                if (!mayPass(e)
                        || stopping.getAsBoolean()
                        || cancellation.await(Collections.min(List.of(pause, left(patience))))
                        || !left(patience).isPositive()) {
                    throw e;
                }
            }
        }
    }

    public void run(Duration patience, Runnable attempt) {
        var _ = get(patience, () -> {
            attempt.run();
            return true;
        });
    }

    static boolean lacksInterpreter(BelljarException refusal) {
        return refusal instanceof NotConfiguredException missing
                && missing.reason() == NotConfiguredException.Reason.INTERPRETER_MISSING;
    }

    private static boolean mayPass(BelljarException refusal) {
        return refusal.code().retryable() && !lacksInterpreter(refusal);
    }
}
