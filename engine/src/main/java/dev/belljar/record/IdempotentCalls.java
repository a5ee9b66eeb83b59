package dev.belljar.record;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import dev.belljar.config.LedgerOptions;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Sha256;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.store.Store;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.security.DigestOutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Makes a call that is sent again with the same Idempotency-Key take effect once, across threads and processes. */
public final class IdempotentCalls implements AutoCloseable {
    private static final Pattern KEY = Pattern.compile("[ -~]{1,255}");
    private static final Duration POLL = Duration.ofMillis(50);
    private static final int MAX_WAITING = 64;

    /** A call's reply, and whether it is that of an earlier call. */
    public record Outcome(JsonNode reply, boolean replayed) {}

    /** Does work once the account has its turn in the queue of runs. */
    public interface Queue {
        JsonNode inTurn(String account, Cancellation impatience, Supplier<JsonNode> work);
    }

    private final Queue queue;
    private final Store store;
    private final Settings settings;
    private final LiveClaims live = new LiveClaims();

    /** Of each account that has any: the calls that wait for an earlier one with their key. */
    private final Map<String, Integer> waiting = new ConcurrentHashMap<>();

    public IdempotentCalls(Store store, Settings settings, Queue queue) {
        this.queue = queue;
        this.store = store;
        this.settings = settings;
    }

    /**
     * Makes the call, or gives the reply of the one that had the key, waiting for that if need be. A call that is refused
     * or cancelled has changed nothing, and leaves the key free.
     *
     * @param request all that tells one call from another; the order of its fields does not count
     * @param impatience ends the wait for an earlier call
     */
    public Outcome once(
            Caller caller,
            String key,
            JsonNode request,
            Cancellation impatience,
            Function<IdempotencyClaim, JsonNode> call) {
        if (!KEY.matcher(key).matches()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "An Idempotency-Key has 1 to 255 printable ASCII characters. Nothing was run.");
        }
        String id = Sha256.of(String.join("\0", caller.account(), caller.user().orElse(""), key));
        var claim = new IdempotencyClaim(store, caller, id, settings.get(LedgerOptions.IDEMPOTENCY_SIZE));
        live.begin(claim);
        try {
            return once(caller, id, claim, fingerprint(request), impatience, call);
        } finally {
            live.end(claim);
        }
    }

    private Outcome once(
            Caller caller,
            String id,
            IdempotencyClaim claim,
            String fingerprint,
            Cancellation impatience,
            Function<IdempotencyClaim, JsonNode> call) {
        while (true) {
            var earlier = store.hastyTransaction(
                    caller.account(), handle -> take(new KeyTable(handle), id, caller, claim, fingerprint));
            if (earlier.isEmpty()) {
                return new Outcome(make(claim, call), false);
            }
            if (!earlier.get().fingerprint().equals(fingerprint)) {
                throw reused();
            }
            if (!earlier.get().isHeld(System.currentTimeMillis())
                    && !earlier.get().isFree(System.currentTimeMillis())) {
                // A long reply takes as much of the heap as its run did, so the same queue bounds both.
                boolean isLong = store.read(handle -> new KeyTable(handle).hasLongReply(id));
                return new Outcome(
                        isLong ? queue.inTurn(caller.account(), impatience, () -> replay(id)) : replay(id), true);
            }
            awaitEnd(caller.account(), id, impatience);
        }
    }

    @Override
    public void close() {
        live.close();
    }

    public static BelljarException reused() {
        return new BelljarException(
                ErrorCode.CONFLICT,
                "This Idempotency-Key belongs to a different request. Nothing was run or changed. Give each new call a new key.");
    }

    /** Returns the row that stands in the way, if one does. */
    private Optional<KeyTable.Row> take(
            KeyTable table, String id, Caller caller, IdempotencyClaim claim, String fingerprint) {
        long now = System.currentTimeMillis();
        var earlier = table.find(id).map(live::correct).filter(row -> !row.isFree(now));
        if (earlier.isEmpty()) {
            live.requireRoom();
            var _ = table.removeExpired(store.reach(List.of(caller.account())));
            long expiresAt =
                    now + settings.get(LedgerOptions.IDEMPOTENCY_RETENTION).toMillis();
            var row = new KeyTable.Row(
                    fingerprint,
                    KeyTable.State.RUNNING,
                    claim.owner(),
                    now + IdempotencyClaim.HOLD.toMillis(),
                    expiresAt);
            int most = settings.get(LedgerOptions.IDEMPOTENCY_KEYS);
            if (table.insert(id, caller, row) > most) {
                throw new BelljarException(
                        ErrorCode.BUSY,
                        "The account has " + most
                                + " idempotency keys, the limit of idempotency-keys. Nothing was run. Try again when some have expired.");
            }
        }
        return earlier;
    }

    private JsonNode make(IdempotencyClaim claim, Function<IdempotencyClaim, JsonNode> call) {
        var renewal = claim.keepHeld();
        boolean answered = false;
        try {
            var reply = call.apply(claim);
            if (!reply.path("ended_by").asText().equals(EndedBy.CANCEL.wireName())) {
                keep(claim, reply);
                answered = true;
            }
            return reply;
        } finally {
            renewal.cancel(false);
            if (!answered) {
                claim.release();
            }
        }
    }

    /** The call has been made, so its caller gets the reply even if that cannot be kept. */
    private void keep(IdempotencyClaim claim, JsonNode reply) {
        try {
            live.answer(claim, reply);
        } catch (BelljarException e) {
            reply.withArrayProperty("warnings")
                    .add("This reply could not be stored for its Idempotency-Key yet. " + e.getMessage());
        }
    }

    private JsonNode replay(String id) {
        // Read inside, so that the database's few readers bound how many stored replies are being parsed.
        return store.read(handle -> new KeyTable(handle).reply(id).map(json -> StoredJson.read(json, JsonNode.class)))
                .orElseThrow(() -> new BelljarException(
                        ErrorCode.CONFLICT,
                        "The call with this Idempotency-Key was carried out, and was not repeated, but its reply is no longer kept."
                                + " /v1/runs and file_versions show what it did."));
    }

    private void awaitEnd(String account, String id, Cancellation impatience) {
        var gone = new CountDownLatch(1);
        try (var _ = impatience.onCancel(gone::countDown)) {
            if (waiting.merge(account, 1, Integer::sum) > MAX_WAITING) {
                throw stillRunning();
            }
            while (isHeld(id)) {
                if (gone.await(POLL.toMillis(), TimeUnit.MILLISECONDS)) {
                    throw stillRunning();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw stillRunning();
        } finally {
            waiting.computeIfPresent(account, (_, count) -> count == 1 ? null : count - 1);
        }
    }

    private boolean isHeld(String id) {
        var row = store.read(handle -> new KeyTable(handle).find(id));
        row.ifPresent(its -> live.store(its.owner()));
        return row.map(live::correct)
                .filter(its -> its.isHeld(System.currentTimeMillis()))
                .isPresent();
    }

    private static BelljarException stillRunning() {
        return new BelljarException(
                ErrorCode.BUSY,
                "The call with this Idempotency-Key is still running. Try again shortly for its reply.");
    }

    private static String fingerprint(JsonNode request) {
        var digest = Sha256.start();
        try (var out = new DigestOutputStream(OutputStream.nullOutputStream(), digest)) {
            Json.MAPPER
                    .writer()
                    .with(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
                    .without(JsonNodeFeature.WRITE_NULL_PROPERTIES)
                    .writeValue(out, request);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Sha256.finish(digest);
    }
}
