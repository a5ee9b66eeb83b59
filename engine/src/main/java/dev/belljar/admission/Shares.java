package dev.belljar.admission;

import java.util.HashMap;
import java.util.Map;

/**
 * Divides something scarce between accounts. Each may hold three quarters of what the others leave, so one alone has
 * most of it, and the next still finds some. Safe for use by many threads.
 */
public final class Shares {
    private final long total;
    private final Map<String, Long> byAccount = new HashMap<>();
    private long held;

    public Shares(long total) {
        this.total = total;
    }

    /** A total of which one account can have this much. */
    public static long totalFor(long share) {
        return share + share / 3;
    }

    /** What an account may hold of the room that the others leave. */
    public static long of(long room) {
        return room - room / 4;
    }

    /** Takes nothing, and returns false, if the amount would pass the account's share. */
    public synchronized boolean tryTake(String account, long amount) {
        long own = byAccount.getOrDefault(account, 0L);
        if (own + amount > of(total - (held - own))) {
            return false;
        }
        add(account, amount);
        return true;
    }

    public synchronized void giveBack(String account, long amount) {
        add(account, -amount);
    }

    private void add(String account, long amount) {
        held += amount;
        byAccount.merge(account, amount, Long::sum);
        byAccount.remove(account, 0L);
    }
}
