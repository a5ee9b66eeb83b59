package dev.belljar.core;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** A caller's way to give up on one call, from any thread, whether it still waits or already runs. */
public final class Cancellation {
    /** Closing it withdraws the action. */
    public interface Registration extends AutoCloseable {
        @Override
        void close();
    }

    private final List<Runnable> actions = new ArrayList<>();
    private boolean cancelled;
    private boolean begun;

    /** What a call gets that was cancelled while it waited. */
    public static BelljarException beforeCodeRan() {
        return new BelljarException(ErrorCode.UNAVAILABLE, "The call was cancelled before its code ran.");
    }

    public void cancel() {
        cancel(true);
    }

    /** Ends a wait, and leaves code that may be running alone. */
    public void cancelUnlessBegun() {
        cancel(false);
    }

    private void cancel(boolean evenIfBegun) {
        List<Runnable> due;
        synchronized (this) {
            if (begun && !evenIfBegun) {
                return;
            }
            cancelled = true;
            due = List.copyOf(actions);
            actions.clear();
        }
        due.forEach(Runnable::run);
    }

    public synchronized boolean isCancelled() {
        return cancelled;
    }

    /** Pauses for the time, unless it is cancelled sooner, and returns whether it is. An interrupt cancels it. */
    public boolean await(Duration time) {
        var signal = new CountDownLatch(1);
        try (var _ = onCancel(signal::countDown)) {
            return signal.await(time.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            cancel();
            return true;
        }
    }

    /** The last look before the call's code is sent to a sandbox: false if it has been cancelled. */
    public synchronized boolean tryBegin() {
        begun |= !cancelled;
        return !cancelled;
    }

    /** Whether the call's code may have run. */
    public synchronized boolean hasBegun() {
        return begun;
    }

    /** Runs the action, which must not block, on cancelling; at once if that has happened. */
    public Registration onCancel(Runnable action) {
        synchronized (this) {
            if (!cancelled) {
                actions.add(action);
                return () -> withdraw(action);
            }
        }
        action.run();
        return () -> {};
    }

    private synchronized void withdraw(Runnable action) {
        actions.remove(action);
    }
}
