package dev.belljar.mcp;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;

/** A long, silent program that can be seen in the host's process table. */
final class Sleeper {
    private final String seconds = "590." + ThreadLocalRandom.current().nextLong(1_000_000_000, Long.MAX_VALUE);

    ObjectNode arguments() {
        return Messages.bash("exec sleep " + seconds).put("timeout_seconds", 600);
    }

    boolean isRunning() {
        return ProcessHandle.allProcesses()
                .anyMatch(process -> process.info().commandLine().orElse("").endsWith("sleep " + seconds));
    }

    void awaitStart() throws InterruptedException {
        await(true);
    }

    void awaitDeath() throws InterruptedException {
        await(false);
    }

    private void await(boolean running) throws InterruptedException {
        var deadline = Instant.now().plus(Duration.ofSeconds(30));
        while (isRunning() != running && Instant.now().isBefore(deadline)) {
            Thread.sleep(20);
        }
        assertThat(isRunning()).as("the program is running").isEqualTo(running);
    }
}
