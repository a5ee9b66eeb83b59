package dev.belljar.admission;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.sandbox.Alarm;
import dev.belljar.sandbox.Threads;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Whose the sandboxes' memory is. Each sandbox has a claim, which counts for what it uses or has reserved, whichever is
 * more. A reservation must fit in the machine, and in its account's and its user's {@link Shares share}. When memory
 * runs short, caches go first, and then the work of whoever has most, before the kernel picks a victim of its own.
 */
public final class MemoryLedger {
    /** All sandboxes together, with those that are nobody's yet. */
    public interface Machine {
        long totalMemory();

        boolean usesMoreThan(long bytes);

        /** Returns once their memory is free, and whether there were any. */
        boolean dropCaches();
    }

    /** What a sandbox takes before it has files or code. */
    private static final long SANDBOX = ByteSize.mebibytes(8).bytes();

    // Parts of the total. Below the first, everyone is within their share, so nobody is measured.
    private static final double ROOMY = 0.5;
    private static final double FULL = 0.9;
    private static final double CRITICAL = 0.95;

    private static final Duration TICK = Duration.ofMillis(100);
    private static final Duration QUICK_TICK = Duration.ofMillis(20);

    /** How old the figure of a sandbox that has no call may be, unless work is to be ended by it. */
    private static final Duration STALE = Duration.ofSeconds(2);

    /** The kernel takes a moment to free a sandbox's memory, and nobody else is to be blamed for it meanwhile. */
    private static final Duration FREEING = Duration.ofMillis(500);

    private static final String NO_ROOM =
            "Belljar is busy: the account or user has its share of --total-memory, or none is left."
                    + " Nothing was run. Try again shortly, or close sessions that are not needed.";
    private static final String EVICTED =
            "the server's --total-memory ran short, and its account or user had the most of it";

    /** One sandbox's entry. The ledger's lock guards it. */
    public final class Claim implements AutoCloseable {
        private final Caller caller;
        private final Optional<Consumer<String>> onEviction;
        private @Nullable LongSupplier meter;
        private @Nullable Call call;
        private long used;

        /** What stopping the call would not free. It errs low, so that the call is tried first. */
        private long usedBeforeCall;

        private long measuredAt = System.nanoTime() - STALE.toNanos();
        private long granted;
        private long reserved;
        private boolean waiting;
        private boolean evicted;
        private boolean closed;

        private Claim(Caller caller, Optional<Consumer<String>> onEviction) {
            this.caller = caller;
            this.onEviction = onEviction;
        }

        /** The meter is read under the ledger's lock, and must answer at once. */
        public void meter(LongSupplier bytes) {
            synchronized (MemoryLedger.this) {
                meter = bytes;
            }
        }

        /**
         * Gets room for so many bytes of files, and for the sandbox too if it has no meter yet. It waits while calls are
         * going that may free some: a patient one for as long as it takes. Otherwise it throws {@code busy}.
         */
        public void reserve(long files, boolean patient, Cancellation cancellation) {
            long deadline = System.nanoTime() + patience.toNanos();
            do {
                synchronized (MemoryLedger.this) {
                    if (tryReserve(files)) {
                        return;
                    } else if (!patient && (System.nanoTime() - deadline > 0 || !mayFreeUp())) {
                        throw new BelljarException(ErrorCode.BUSY, NO_ROOM);
                    }
                }
            } while (!cancellation.await(TICK));
            throw Cancellation.beforeCodeRan();
        }

        /** A sandbox that is there already can always have a few files, so a session can be told to free memory. */
        public boolean tryReserve(long files) {
            synchronized (MemoryLedger.this) {
                if (evicted || (meter != null && files <= Math.max(SANDBOX, granted))) {
                    waiting = false;
                    return true;
                }
                long need = files + (meter == null ? SANDBOX : 0);
                measure(Duration.ZERO);
                reserved = 0;
                waiting = !makeRoom(this, need);
                granted = waiting ? 0 : files;
                reserved = waiting ? 0 : used + need;
                return !waiting;
            }
        }

        /** While it lasts, an eviction stops the call, and spares the sandbox if that frees enough. */
        public Call call(Cancellation callers) {
            var begun = new Call(this, callers);
            synchronized (MemoryLedger.this) {
                if (used > 0) {
                    measure(Duration.ZERO);
                }
                usedBeforeCall = used;
                call = begun;
            }
            return begun;
        }

        @Override
        public void close() {
            synchronized (MemoryLedger.this) {
                closed = true;
                meter = null;
                reserved = 0;
                measuredAt = System.nanoTime();
                if (used == 0) {
                    claims.remove(this);
                }
            }
        }

        private void measure(Duration unlessWithin) {
            if (meter != null && !isLeaving() && System.nanoTime() - measuredAt >= unlessWithin.toNanos()) {
                used = meter.getAsLong();
                usedBeforeCall = Math.min(usedBeforeCall, used);
                measuredAt = System.nanoTime();
            }
        }

        private long charge() {
            return Math.max(used, reserved);
        }

        private boolean isLeaving() {
            return closed || evicted || (call != null && call.evicted);
        }

        private boolean isRunning() {
            return call != null && !waiting;
        }

        /** The owner of one that has a call going is told when that has stopped. */
        private void evict(boolean withSandbox) {
            if (call != null && !waiting) {
                evicted = withSandbox && onEviction.isPresent();
                call.evicted = true;
                Threads.BLOCKING.execute(call.stop::cancel);
            } else {
                evicted = true;
                tellOwner();
            }
        }

        private void tellOwner() {
            onEviction.ifPresent(end -> Threads.BLOCKING.execute(() -> end.accept(EVICTED)));
        }
    }

    /** Code at work in a claim's sandbox. */
    public final class Call implements AutoCloseable {
        private final Claim claim;
        private final long began = System.nanoTime();
        private final Cancellation stop = new Cancellation();
        private final Cancellation.Registration link;
        private volatile boolean evicted;

        private Call(Claim claim, Cancellation callers) {
            this.claim = claim;
            this.link = callers.onCancel(stop::cancel);
        }

        public Claim claim() {
            return claim;
        }

        /** Cancelled with the caller's, and by an eviction. */
        public Cancellation stop() {
            return stop;
        }

        public boolean wasEvicted() {
            synchronized (MemoryLedger.this) {
                return evicted || claim.evicted;
            }
        }

        /** Whether the memory is all its caller's, with no other call going. To run out is then its own doing. */
        public boolean isAlone() {
            return hasOneUser();
        }

        @Override
        public void close() {
            link.close();
            synchronized (MemoryLedger.this) {
                claim.call = null;
                claim.waiting = false;
                claim.granted = 0;
                claim.reserved = 0;
                if (claim.onEviction.isEmpty()) {
                    claim.close();
                } else if (!claim.closed) {
                    claim.measuredAt = began - STALE.toNanos();
                    if (evicted && claim.evicted) {
                        claim.tellOwner();
                    }
                }
            }
        }
    }

    private final Machine machine;
    private final Duration patience;
    private final SequencedSet<Claim> claims = new LinkedHashSet<>();
    private boolean watching;

    /** @param patience how long a call may wait for room */
    public MemoryLedger(Machine machine, Duration patience) {
        this.machine = machine;
        this.patience = patience;
    }

    /** For a sandbox that has one call, with which the claim ends. */
    public Claim claim(Caller caller) {
        return enter(new Claim(caller, Optional.empty()));
    }

    /** For a sandbox that lasts. On eviction its owner is told why, once, and must end it and close the claim. */
    public Claim claim(Caller caller, Consumer<String> onEviction) {
        return enter(new Claim(caller, Optional.of(onEviction)));
    }

    private synchronized Claim enter(Claim claim) {
        claims.add(claim);
        if (!watching) {
            watching = true;
            var _ = new Alarm(TICK, this::watch);
        }
        return claim;
    }

    private boolean makeRoom(Claim requester, long need) {
        if (!exceeds(ROOMY, need + promised())) {
            return true;
        }
        if (need > machine.totalMemory() * FULL) {
            throw new BelljarException(
                    ErrorCode.TOO_LARGE,
                    "The project's files do not fit in the server's --total-memory. Nothing was run. Name fewer in"
                            + " input_files.");
        }
        measureAll(STALE);
        var caller = requester.caller;
        long all = sum(_ -> true);
        long ofAccount = sum(claim -> claim.caller.account().equals(caller.account()));
        long ofUser = sum(claim -> claim.caller.equals(caller));
        long accountShare = Shares.of(machine.totalMemory() - (all - ofAccount));
        // What one user has grown past any user's share is not held against the account's other users.
        var others = open(claim -> claim.caller.account().equals(caller.account()) && !claim.caller.equals(caller));
        long excess = Math.max(0, total(largestGroup(others, claim -> claim.caller)) - Shares.of(accountShare));
        long counted = ofAccount - excess;
        long userShare = caller.user().isEmpty() ? Long.MAX_VALUE : Shares.of(accountShare - (counted - ofUser));
        // One sandbox may be larger than a share.
        if ((ofAccount > requester.charge() && counted + need > accountShare)
                || (ofUser > requester.charge() && ofUser + need > userShare)) {
            return false;
        }
        if (!isShort(FULL, need + promised()) || all == requester.charge()) {
            return true;
        }
        giveWay(
                FULL,
                () -> need + promised(),
                most -> most.account().equals(caller.account())
                        ? excess > 0 && !most.equals(caller)
                        : sum(claim -> claim.caller.account().equals(most.account())) > ofAccount + need);
        return false;
    }

    private synchronized void watch() {
        boolean urgent = false;
        try {
            claims.removeIf(claim -> claim.closed && System.nanoTime() - claim.measuredAt > FREEING.toNanos());
            if (exceeds(ROOMY, 0)) {
                urgent = claims.stream().anyMatch(claim -> claim.call != null);
                measureAll(STALE);
                // The kernel takes a running program first, which is right where there is only one.
                if (isShort(CRITICAL, 0) && !hasOneUser()) {
                    giveWay(CRITICAL, () -> 0, _ -> true);
                }
            }
        } finally {
            watching = !claims.isEmpty();
            if (watching) {
                var _ = new Alarm(urgent ? QUICK_TICK : TICK, this::watch);
            }
        }
    }

    /**
     * Evicts one claim of the account that has most, and of its user who has most: the newest call, or the largest
     * sandbox if stopping all their calls would not free enough. So a stream of small calls shields nothing.
     */
    private void giveWay(double part, LongSupplier more, Predicate<Caller> must) {
        if (!exceeds(part, more.getAsLong() - leaving())) {
            return;
        }
        claims.forEach(claim -> claim.measure(claim.call == null ? TICK : Duration.ZERO));
        var own = largestGroup(
                largestGroup(open(claim -> !claim.isLeaving() && claim.charge() > 0), claim -> claim.caller.account()),
                claim -> claim.caller);
        if (own.isEmpty() || !must.test(own.getFirst().caller)) {
            return;
        }
        var calls = own.stream().filter(Claim::isRunning).toList();
        long grown = calls.stream()
                .mapToLong(claim -> claim.charge() - claim.usedBeforeCall)
                .sum();
        if (calls.isEmpty() || exceeds(part, more.getAsLong() - leaving() - grown)) {
            Collections.max(own, Comparator.comparingLong(Claim::charge)).evict(true);
        } else {
            Collections.max(calls, Comparator.comparingLong(claim -> claim.call == null ? 0 : claim.call.began))
                    .evict(false);
        }
    }

    private List<Claim> open(Predicate<Claim> whose) {
        return claims.stream()
                .filter(claim -> !claim.closed && whose.test(claim))
                .toList();
    }

    private static <K> List<Claim> largestGroup(List<Claim> among, Function<Claim, K> owner) {
        Map<K, List<Claim>> groups = among.stream().collect(Collectors.groupingBy(owner));
        return groups.values().stream()
                .max(Comparator.comparingLong(MemoryLedger::total))
                .orElse(List.of());
    }

    private static long total(List<Claim> group) {
        return group.stream().mapToLong(Claim::charge).sum();
    }

    private synchronized boolean hasOneUser() {
        var staying = open(claim -> !claim.waiting);
        return staying.stream().map(claim -> claim.caller).distinct().count() <= 1
                && staying.stream().filter(claim -> claim.call != null).count() <= 1;
    }

    private synchronized boolean mayFreeUp() {
        return claims.stream().anyMatch(claim -> claim.isLeaving() || claim.isRunning());
    }

    private boolean isShort(double part, long more) {
        return exceeds(part, more) && (!machine.dropCaches() || exceeds(part, more));
    }

    private boolean exceeds(double part, long more) {
        return machine.usesMoreThan((long) (machine.totalMemory() * part) - more);
    }

    private void measureAll(Duration idleUnlessWithin) {
        claims.forEach(claim -> claim.measure(claim.call == null ? idleUnlessWithin : QUICK_TICK));
    }

    /** Reserved, and not yet in use. */
    private long promised() {
        return claims.stream().mapToLong(claim -> claim.charge() - claim.used).sum();
    }

    private long leaving() {
        return claims.stream().filter(Claim::isLeaving).mapToLong(Claim::charge).sum();
    }

    private long sum(Predicate<Claim> whose) {
        return total(open(whose));
    }
}
