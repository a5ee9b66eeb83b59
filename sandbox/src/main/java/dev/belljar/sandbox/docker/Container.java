package dev.belljar.sandbox.docker;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.github.dockerjava.transport.DockerHttpClient.Request.Method;
import dev.belljar.core.NotConfiguredException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A container, by a name that is chosen before it is made: it can be removed even if the engine's answer was lost. */
public record Container(Engine engine, String name) {
    private static final Logger LOG = LoggerFactory.getLogger(Container.class);
    private static final Duration REMOVAL_PATIENCE = Duration.ofSeconds(30);
    private static final Duration REMOVAL_PAUSE = Duration.ofMillis(25);
    private static final Duration EVENT_PATIENCE = Duration.ofSeconds(5);

    public String path(String rest) {
        return "/containers/" + name + rest;
    }

    /** Sends SIGKILL, and returns whether the container is known to be gone. */
    public boolean remove() {
        long deadline = System.nanoTime() + REMOVAL_PATIENCE.toNanos();
        while (true) {
            try {
                engine.delete(path("?force=1&v=1"));
                return true;
            } catch (Engine.Refusal e) {
                if (e.isNotFound()) {
                    return true;
                }
                // Usually the engine's own removal has begun, and is not yet done.
                if (System.nanoTime() - deadline > 0) {
                    LOG.warn("The engine would not remove the container {}: {}", name, e.getMessage());
                    return false;
                }
                LockSupport.parkNanos(REMOVAL_PAUSE.toNanos());
            } catch (IOException | NotConfiguredException e) {
                LOG.debug("The container {} could not be removed", name, e);
                return false;
            }
        }
    }

    /** For a container that is dying or gone. The engine replays its recent events, then sends those that follow. */
    long memoryKills() {
        var kills = new AtomicLong();
        String filters = Engine.filters(Map.of("type", List.of("container"), "container", List.of(name)));
        try {
            engine.follow(Method.GET, "/events?since=1&" + filters, EVENT_PATIENCE, event -> {
                String action = event.path("Action").asText();
                if (action.equals("oom")) {
                    kills.incrementAndGet();
                }
                // Not "die", which can overtake its cause. Podman says "remove".
                return !action.equals("destroy") && !action.equals("remove");
            });
        } catch (IOException | NotConfiguredException e) {
            LOG.debug("The last events of the container {} are unknown", name, e);
        }
        return kills.get();
    }

    /** In bytes, without the file cache that the kernel would give up first. Zero if it is gone. */
    long memoryInUse() {
        var memory = stats().path("memory_stats");
        long cache = memory.at("/stats/inactive_file").asLong();
        return Math.max(0, memory.path("usage").asLong() - cache);
    }

    Optional<Duration> cpuUsed() {
        long nanos = stats().at("/cpu_stats/cpu_usage/total_usage").asLong();
        return nanos > 0 ? Optional.of(Duration.ofNanos(nanos)) : Optional.empty();
    }

    private JsonNode stats() {
        try {
            return engine.get(path("/stats?stream=0&one-shot=1"));
        } catch (IOException | NotConfiguredException e) {
            return MissingNode.getInstance();
        }
    }
}
