package dev.belljar.record;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.sandbox.Threads;
import dev.belljar.store.Store;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.versions.RecentErasures;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jdbi.v3.core.Handle;

/** One call's hold on its idempotency key. It lapses unless it is renewed, so a dead process frees its keys. */
public final class IdempotencyClaim {
    static final Duration HOLD = Duration.ofSeconds(6);

    private static final Duration RENEW_EVERY = HOLD.dividedBy(4);

    private final Store store;
    private final Caller caller;
    private final Instant began = Instant.now();
    private final String id;
    private final ByteSize room;
    private final String owner = UUID.randomUUID().toString();
    private final AtomicBoolean renewing = new AtomicBoolean();
    private volatile String projectId = "";

    IdempotencyClaim(Store store, Caller caller, String id, ByteSize room) {
        this.caller = caller;
        this.store = store;
        this.id = id;
        this.room = room;
    }

    /** The reply will go when this project is erased. */
    public void concerns(Project project) {
        projectId = project.id();
    }

    /**
     * Call it within the transaction that makes the call's changes. If the hold has lapsed and another call has the key,
     * it throws, so that only one of them changes anything.
     *
     * @param draft what a retry gets if this process dies before it has the whole reply
     */
    public void commit(Handle handle, Optional<JsonNode> draft) {
        if (!settle(handle, KeyTable.State.COMMITTED, draft.map(StoredJson::write))) {
            throw new BelljarException(
                    ErrorCode.UNAVAILABLE,
                    "This call lost its Idempotency-Key to a retry or an erasure, so it changed nothing. Send it again.");
        }
    }

    /** For code that is about to have effects outside. Whatever becomes of the call, no retry with its key runs. */
    public void spend() {
        var _ = store.hastyTransaction(caller.account(), handle -> {
            commit(handle, Optional.empty());
            return id;
        });
    }

    String account() {
        return caller.account();
    }

    String owner() {
        return owner;
    }

    /** Until the result is cancelled. */
    Future<?> keepHeld() {
        return Threads.TIMER.scheduleWithFixedDelay(
                () -> {
                    if (renewing.compareAndSet(false, true)) {
                        Thread.startVirtualThread(this::renew);
                    }
                },
                RENEW_EVERY.toMillis(),
                RENEW_EVERY.toMillis(),
                TimeUnit.MILLISECONDS);
    }

    void answer(Optional<byte[]> text) {
        var _ = store.hastyTransaction(caller.account(), handle -> settle(handle, KeyTable.State.ANSWERED, text));
    }

    void release() {
        try {
            var _ = store.hastyTransaction(caller.account(), handle -> new KeyTable(handle).release(id, owner));
        } catch (BelljarException e) {
            // The hold lapses by itself.
        }
    }

    private boolean settle(Handle handle, KeyTable.State state, Optional<byte[]> reply) {
        var kept = reply.filter(_ -> !new RecentErasures(handle).tookEither(caller, projectId, began));
        return new KeyTable(handle).settle(id, owner, state, projectId, kept, room);
    }

    private void renew() {
        try {
            var _ = store.hastyTransaction(
                    caller.account(),
                    handle -> new KeyTable(handle).hold(id, owner, System.currentTimeMillis() + HOLD.toMillis()));
        } catch (BelljarException e) {
            // The next try may pass. If the hold lapses, commit notices.
        } finally {
            renewing.set(false);
        }
    }
}
