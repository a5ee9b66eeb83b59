package dev.belljar.http;

import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Doc;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The tool calls that their clients have named, so that another request can cancel one and learn how it ended. A closed
 * connection does neither for sure: a proxy may keep its own side open. Safe for use by many threads.
 */
final class NamedCalls {
    static final String HEADER = "Belljar-Call";

    private static final Pattern ID = Pattern.compile("[A-Za-z0-9_-]{1,64}");
    private static final int REMEMBERED = 4096;
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    /** Of several replicas' answers, the one that is last here holds. */
    enum State {
        UNKNOWN,
        REFUSED,
        ANSWERED,
        STOPPING;

        @JsonValue
        String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    record Outcome(
            @Doc(
                    "answered or refused: it has ended. stopping: ask again. unknown: it has not arrived, or ended long ago.")
            State state,

            @Doc("Of an answered call that ran code. Its record tells whether it was cancelled in time.") @Nullable
            String runId) {}

    private record Key(Caller caller, String id) {
        Key {
            if (!ID.matcher(id).matches()) {
                throw new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        "A call's id cannot be " + Text.quote(id) + ". Give 1 to 64 ASCII letters, digits, - and _.");
            }
        }
    }

    private record Entry(Cancellation cancellation, CompletableFuture<Outcome> outcome) {}

    private final Map<Key, Entry> running = new HashMap<>();
    private final SequencedMap<Key, Entry> ended = new LinkedHashMap<>();

    /** Makes the call, unless it was cancelled before it arrived. */
    JsonNode make(Caller caller, String id, Cancellation cancellation, Supplier<JsonNode> call) {
        var key = new Key(caller, id);
        var entry = new Entry(cancellation, new CompletableFuture<>());
        begin(key, entry);
        var outcome = new Outcome(State.REFUSED, null);
        try {
            var result = call.get();
            // An undo's run_id is that of another run.
            outcome = new Outcome(
                    State.ANSWERED,
                    result.has("ended_by") ? result.path("run_id").textValue() : null);
            return result;
        } finally {
            end(key, entry);
            entry.outcome().complete(outcome);
        }
    }

    /** Cancels the call now, or when it arrives. The answer waits a while for its end. */
    CompletableFuture<Outcome> cancel(Caller caller, String id) {
        var entry = find(new Key(caller, id));
        entry.cancellation().cancel();
        return entry.outcome()
                .copy()
                .completeOnTimeout(new Outcome(State.STOPPING, null), PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
    }

    private synchronized void begin(Key key, Entry entry) {
        var earlier = ended.get(key);
        if (earlier != null && earlier.cancellation().isCancelled()) {
            throw new BelljarException(
                    ErrorCode.CONFLICT, "The call with this " + HEADER + " was cancelled. Nothing was run.");
        }
        if (running.putIfAbsent(key, entry) != null) {
            throw new BelljarException(
                    ErrorCode.CONFLICT, "A call with this " + HEADER + " is under way. Give each request a new id.");
        }
    }

    private synchronized Entry find(Key key) {
        var entry = running.getOrDefault(key, ended.get(key));
        if (entry == null) {
            entry = new Entry(new Cancellation(), CompletableFuture.completedFuture(new Outcome(State.UNKNOWN, null)));
            // Within the lock, so that the call cannot begin in between.
            entry.cancellation().cancel();
            end(key, entry);
        }
        return entry;
    }

    private synchronized void end(Key key, Entry entry) {
        running.remove(key);
        ended.putLast(key, entry);
        if (ended.size() > REMEMBERED) {
            var _ = ended.pollFirstEntry();
        }
    }
}
