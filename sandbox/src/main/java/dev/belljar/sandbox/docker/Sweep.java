package dev.belljar.sandbox.docker;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.function.Predicate;

/**
 * Removes the containers that nobody will. A running one ends with its owner's connection, so these are mostly ones
 * that were made and never started.
 *
 * @param stale the age at which a container that is not running is abandoned, even if its owner cannot be seen
 */
public record Sweep(Engine engine, Owner self, Duration stale) {
    /** Far beyond the deadlines within which a living owner starts what it has made. */
    public static final Duration STALE = Duration.ofMinutes(10);

    private static final int AT_ONCE = 8;

    /** Also removes the containers that the predicate picks by name, which the caller itself failed to remove. */
    public void run(Predicate<String> disowned) throws IOException {
        var listed = engine.get(
                "/containers/json?all=1&limit=1000&" + Engine.filters(Map.of("label", List.of(Owner.LABEL))));
        if (listed.isEmpty()) {
            return;
        }
        // The engine's clock dated the containers, and may differ from ours.
        var now = OffsetDateTime.parse(engine.get("/info").path("SystemTime").asText())
                .toInstant();
        try (var removals =
                Executors.newFixedThreadPool(AT_ONCE, Thread.ofVirtual().factory())) {
            for (var each : listed) {
                String name = each.at("/Names/0").asText().replace("/", "");
                if (disowned.test(name) || isAbandoned(each, now)) {
                    removals.execute(new Container(engine, each.path("Id").asText())::remove);
                }
            }
        }
    }

    private boolean isAbandoned(JsonNode container, Instant now) {
        var owner = Owner.parse(container.path("Labels").path(Owner.LABEL).asText());
        boolean idle =
                !List.of("running", "paused").contains(container.path("State").asText());
        var made = Instant.ofEpochSecond(container.path("Created").asLong());
        return owner.isPresent()
                && (self.knowsDead(owner.get()) || (idle && made.plus(stale).isBefore(now)));
    }
}
