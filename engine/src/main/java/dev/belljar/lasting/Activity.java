package dev.belljar.lasting;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Doc;
import dev.belljar.core.ErrorCode;
import dev.belljar.run.LiveSandbox;
import dev.belljar.sandbox.Alarm;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** What goes on in a sandbox. All but its memory is the sandbox's own word. */
public record Activity(
        @Doc("What the whole sandbox uses, as the host measures it.")
        long memoryBytes,

        int processCount,
        @Doc("The 50 that use most memory, largest first.") List<Task> processes,

        @Doc("The lowest 100 TCP ports that they listen on.")
        List<Port> ports) {
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    /** A process. */
    public record Task(
            int pid,
            @Doc("Its first 150 characters.") String command,
            @Doc("Resident.") long memoryBytes) {}

    /** A listening socket. */
    public record Port(int port, int pid) {}

    static Activity of(LiveSandbox live) {
        long memory = live.memoryInUse();
        try (var helper = new Helper(
                        live.spawn(Helper.command("activity", Map.of(), Map.of(), "/")), new Cancellation());
                var _ = new Alarm(PATIENCE, helper::close)) {
            var answer = helper.answer();
            return new Activity(
                    memory,
                    answer.path("process_count").asInt(),
                    answer.path("processes")
                            .valueStream()
                            .map(each -> new Task(
                                    each.path("pid").asInt(),
                                    each.path("command").asText(),
                                    each.path("memory_bytes").asLong()))
                            .toList(),
                    answer.path("ports")
                            .valueStream()
                            .map(each -> new Port(
                                    each.path("port").asInt(), each.path("pid").asInt()))
                            .toList());
        } catch (IOException | Helper.Refusal e) {
            throw new BelljarException(
                    ErrorCode.UNAVAILABLE,
                    "The sandbox did not list its processes. It may be too busy, or have as many as it may.",
                    e);
        }
    }
}
