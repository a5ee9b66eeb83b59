package dev.belljar.record;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.admission.Shares;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import dev.belljar.sandbox.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * This process's claims whose calls are running, or whose replies the database has not taken yet. A hold lapses in an
 * outage of the database, which a session survives. Its retry comes to this process, so here the key stays held.
 */
final class LiveClaims implements AutoCloseable {
    private static final Duration RETRY = Duration.ofSeconds(1);
    private static final int MOST_OWED = 1024;
    private static final ByteSize ROOM = ByteSize.mebibytes(8);

    /** Well within the time for which erasures are remembered, since storing a reply looks for those. */
    private static final Duration REPLY_KEPT = Duration.ofHours(1);

    private record Owed(IdempotencyClaim claim, Optional<byte[]> reply, Instant since) {}

    private final Set<String> running = ConcurrentHashMap.newKeySet();
    private final Map<String, Owed> owed = new ConcurrentHashMap<>();
    private final Shares room = new Shares(ROOM.bytes());
    private volatile boolean closed;

    /** Call it before the claim's row is written. */
    void begin(IdempotencyClaim claim) {
        running.add(claim.owner());
    }

    void end(IdempotencyClaim claim) {
        running.remove(claim.owner());
    }

    /** The row as this process knows it. */
    KeyTable.Row correct(KeyTable.Row row) {
        // In this order, since a claim is owed before it ends.
        return running.contains(row.owner()) || owed.containsKey(row.owner()) ? row.heldForGood() : row;
    }

    /** Refuses a new call, since to forget an earlier one would let it run again. */
    void requireRoom() {
        if (owed.size() >= MOST_OWED) {
            throw new BelljarException(
                    ErrorCode.UNAVAILABLE,
                    "The database is not taking the replies of calls with an Idempotency-Key. Nothing was run. Try again shortly.");
        }
    }

    /** Stores the reply. If that throws, it is tried again until it works, without the reply if that has no room here. */
    void answer(IdempotencyClaim claim, JsonNode reply) {
        var text = Optional.of(StoredJson.write(reply));
        try {
            claim.answer(text);
        } catch (BelljarException e) {
            var kept = text.filter(bytes -> room.tryTake(claim.account(), bytes.length));
            owed.put(claim.owner(), new Owed(claim, kept, Instant.now()));
            storeLater(claim.owner());
            throw e;
        }
    }

    /** Stores this owner's reply, if one is owed. Throws if the database still fails. */
    void store(String owner) {
        var debt = owed.get(owner);
        if (debt != null) {
            debt.claim().answer(debt.reply());
            if (owed.remove(owner, debt)) {
                giveBack(debt);
            }
        }
    }

    @Override
    public void close() {
        closed = true;
    }

    private void storeLater(String owner) {
        if (!closed) {
            var _ = Threads.TIMER.schedule(
                    () -> Thread.startVirtualThread(() -> storeWhenDue(owner)),
                    RETRY.toMillis(),
                    TimeUnit.MILLISECONDS);
        }
    }

    private void storeWhenDue(String owner) {
        var debt = owed.get(owner);
        if (debt != null
                && debt.reply().isPresent()
                && debt.since().plus(REPLY_KEPT).isBefore(Instant.now())
                && owed.replace(owner, debt, new Owed(debt.claim(), Optional.empty(), debt.since()))) {
            giveBack(debt);
        }
        try {
            store(owner);
        } catch (BelljarException e) {
            storeLater(owner);
        }
    }

    private void giveBack(Owed debt) {
        debt.reply().ifPresent(bytes -> room.giveBack(debt.claim().account(), bytes.length));
    }
}
