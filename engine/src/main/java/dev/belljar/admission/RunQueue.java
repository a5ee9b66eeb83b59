package dev.belljar.admission;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.sandbox.Alarm;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.ToLongFunction;

/**
 * Lets a fixed number of runs go at once, and a bounded queue wait behind them. One account's calls go in their order.
 * Between accounts, a free place goes to the one that has the fewest, and a full queue sheds from the one that has the
 * most. The last place is for an account that has none, unless its limit is all of them. Patient calls wait beside the
 * queue, are never shed, and follow their account's other calls.
 */
public final class RunQueue {
    /** Patient calls leave one place in this many free, so that no other call has to wait for one of them to end. */
    private static final int SPARE_EVERY = 4;

    private static final Comparator<Lane> MOST_DESERVING =
            Comparator.<Lane>comparingInt(lane -> lane.running).thenComparingLong(lane -> lane.lastServed);

    /** A call's wait. It ends with its refusal, or with none when it has a place. */
    private static final class Turn extends CompletableFuture<Optional<BelljarException>> {}

    /** One account's calls. It exists only while there are some. */
    private final class Lane {
        final String account;
        final Deque<Turn> waiting = new ArrayDeque<>();
        final Deque<Turn> patient = new ArrayDeque<>();

        /** The runs that the throttle counts, each with the alarm that ends its start-up. */
        final Map<Turn, Alarm> starting = new HashMap<>();

        long limit = 1;
        int running;
        int pauses;

        /** Rises whenever a lane appears, or one of its runs starts or ends. The lowest has waited longest. */
        long lastServed = clock++;

        Lane(String account) {
            this.account = account;
        }

        int load() {
            return running + waiting.size();
        }

        /** How many more runs it could start now, but for the throttle. */
        long room() {
            int free = concurrency - allRunning;
            int open = limit >= concurrency || (running == 0 && free == 1) ? free : free - 1;
            return pauses > 0 ? 0 : Math.max(0, Math.min(open, limit - running));
        }

        boolean canStart() {
            boolean placeForPatient = runningPatient < concurrency - concurrency / SPARE_EVERY;
            return room() > 0
                    && starting.size() < throttle.starts()
                    && (!waiting.isEmpty() || (placeForPatient && !patient.isEmpty()));
        }
    }

    private final int concurrency;
    private final int queueLimit;
    private final ToLongFunction<String> limits;
    private final StartThrottle throttle;
    private final Map<String, Lane> lanes = new HashMap<>();
    private int allRunning;
    private int runningPatient;
    private long clock;

    /** With no limit for an account. */
    public RunQueue(int concurrency, int queueLimit) {
        this(concurrency, queueLimit, _ -> concurrency, StartThrottle.ofThisMachine());
    }

    RunQueue(int concurrency, int queueLimit, ToLongFunction<String> limits, StartThrottle throttle) {
        this.concurrency = concurrency;
        this.queueLimit = queueLimit;
        this.limits = limits;
        this.throttle = throttle;
    }

    /** The least concurrency that lets so many patient calls run at once. */
    public static int concurrencyFor(int patientCalls) {
        return patientCalls + (patientCalls - 1) / (SPARE_EVERY - 1);
    }

    public int concurrency() {
        return concurrency;
    }

    public synchronized int running() {
        return allRunning;
    }

    public synchronized int waiting() {
        return lanes.values().stream().mapToInt(lane -> lane.waiting.size()).sum();
    }

    /** Whether the account has calls waiting while others use the machine too. */
    public synchronized boolean floods(String account) {
        var lane = lanes.get(account);
        return throttle.applies() && lane != null && !(lane.waiting.isEmpty() && lane.patient.isEmpty());
    }

    public Permit acquire(String account, Cancellation cancellation) {
        return acquire(account, false, cancellation);
    }

    /** Waits for a place. A patient call needs no room in the queue, so the caller must bound how many wait. */
    Permit acquire(String account, boolean patient, Cancellation cancellation) {
        var turn = new Turn();
        var lane = join(account, turn, patient);
        try (var _ = cancellation.onCancel(() -> refuse(lane, turn, Cancellation.beforeCodeRan()))) {
            var _ = turn.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            refuse(lane, turn, Cancellation.beforeCodeRan());
        } catch (ExecutionException e) {
            throw new IllegalStateException(e);
        }
        var refusal = turn.join();
        if (refusal.isPresent()) {
            throw refusal.get();
        }
        return () -> release(lane, turn, patient);
    }

    /** Starts none of the account's calls until the permit is closed. They keep their places in the queue. */
    public synchronized Permit pause(String account) {
        var lane = lanes.computeIfAbsent(account, Lane::new);
        lane.pauses++;
        return () -> resume(lane);
    }

    /** Every limit allows one run, so only a further call has to look it up. That may block, so it holds no lock. */
    private Lane join(String account, Turn turn, boolean patient) {
        synchronized (this) {
            if (!lanes.containsKey(account)) {
                return enqueue(account, 1, turn, patient);
            }
        }
        return enqueue(account, limits.applyAsLong(account), turn, patient);
    }

    private synchronized Lane enqueue(String account, long limit, Turn turn, boolean patient) {
        var lane = lanes.computeIfAbsent(account, Lane::new);
        lane.limit = limit;
        throttle.noteCall(account);
        (patient ? lane.patient : lane.waiting).add(turn);
        dispatch();
        if (!patient && waiting() > queueLimit && waiting() - onlyThrottled() > queueLimit) {
            lanes.values().stream()
                    .filter(other -> !other.waiting.isEmpty() && other.load() > lane.load())
                    .max(Comparator.comparingInt(Lane::load))
                    .or(() -> Optional.of(lane).filter(own -> !own.waiting.isEmpty()))
                    .ifPresent(longest -> refuse(longest, longest.waiting.getLast(), full()));
        }
        return lane;
    }

    /** The calls that have a place, and wait only for the throttle. They take no room in the queue. */
    private long onlyThrottled() {
        long ready = lanes.values().stream()
                .mapToLong(lane -> Math.min(lane.room(), lane.waiting.size()))
                .sum();
        return Math.min(concurrency - allRunning, ready);
    }

    private void dispatch() {
        while (true) {
            var next = lanes.values().stream().filter(Lane::canStart).min(MOST_DESERVING);
            if (next.isEmpty()) {
                return;
            }
            var lane = next.get();
            runningPatient += lane.waiting.isEmpty() ? 1 : 0;
            var turn = (lane.waiting.isEmpty() ? lane.patient : lane.waiting).remove();
            allRunning++;
            lane.running++;
            lane.lastServed = clock++;
            if (throttle.applies()) {
                lane.starting.put(turn, new Alarm(throttle.startUp(), () -> started(lane, turn)));
            }
            turn.complete(Optional.empty());
        }
    }

    private synchronized void started(Lane lane, Turn turn) {
        Optional.ofNullable(lane.starting.remove(turn)).ifPresent(Alarm::close);
        dispatch();
    }

    private synchronized void refuse(Lane lane, Turn turn, BelljarException why) {
        if (turn.complete(Optional.of(why))) {
            lane.waiting.remove(turn);
            lane.patient.remove(turn);
            forgetIfIdle(lane);
        }
    }

    private synchronized void release(Lane lane, Turn turn, boolean patient) {
        runningPatient -= patient ? 1 : 0;
        allRunning--;
        lane.running--;
        lane.lastServed = clock++;
        started(lane, turn);
        forgetIfIdle(lane);
    }

    private synchronized void resume(Lane lane) {
        lane.pauses--;
        dispatch();
        forgetIfIdle(lane);
    }

    private void forgetIfIdle(Lane lane) {
        if (lane.load() == 0 && lane.patient.isEmpty() && lane.pauses == 0) {
            lanes.remove(lane.account);
        }
    }

    private BelljarException full() {
        return new BelljarException(
                ErrorCode.BUSY,
                "Belljar is busy: the queue of " + queueLimit + " is full. Nothing was run. Try again shortly.");
    }
}
