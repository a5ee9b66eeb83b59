package dev.belljar.admission;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How quickly one account may start runs while others use the machine too. There are several places for each core,
 * since runs wait as well as compute. But a short run is nothing but computing, so a flood of them in every place
 * would slow another account's run several times over, whatever the order of the queue. Its owner does the locking.
 */
final class StartThrottle {
    /** How long an account's call makes the machine a shared one. */
    private static final Duration MEMORY = Duration.ofSeconds(10);

    /** Several times what a short run takes. */
    private static final Duration START_UP = Duration.ofMillis(50);

    /** While one core serves the run, another makes the next sandbox and removes the last. */
    private static final int CORES_FOR_EACH_START = 2;

    private final int starts;
    private final Duration startUp;
    private @Nullable String lastAccount;
    private long lastCall = System.nanoTime();
    private long sharedUntil = lastCall;

    /**
     * Sets the throttle.
     *
     * @param starts how many of an account's runs may be starting up at one time
     * @param startUp how long a run counts as starting up, unless it ends sooner
     */
    StartThrottle(int starts, Duration startUp) {
        this.starts = starts;
        this.startUp = startUp;
    }

    static StartThrottle ofThisMachine() {
        return new StartThrottle(
                Math.ceilDiv(Runtime.getRuntime().availableProcessors(), CORES_FOR_EACH_START), START_UP);
    }

    void noteCall(String account) {
        if (lastAccount != null && !lastAccount.equals(account)) {
            sharedUntil = lastCall + MEMORY.toNanos();
        }
        lastAccount = account;
        lastCall = System.nanoTime();
    }

    boolean applies() {
        return System.nanoTime() - sharedUntil < 0;
    }

    int starts() {
        return starts;
    }

    Duration startUp() {
        return startUp;
    }
}
