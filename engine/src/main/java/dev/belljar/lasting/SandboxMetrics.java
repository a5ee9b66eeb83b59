package dev.belljar.lasting;

import dev.belljar.core.Cancellation;
import dev.belljar.run.LiveSandbox;
import dev.belljar.sandbox.Alarm;
import dev.belljar.sandbox.Limits;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;

/** A sandbox's recent use. It is measured when someone asks, and every few seconds while it is busy. */
public final class SandboxMetrics {
    static final Duration INTERVAL = Duration.ofSeconds(5);

    private static final int KEPT = 360;
    private static final Duration BUSY = Duration.ofMillis(50);
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    /**
     * One measurement.
     *
     * @param cpuPercent of its cores, since the sample before
     */
    public record Sample(Instant time, double cpuPercent, long memoryBytes, long diskBytes) {}

    private final LiveSandbox live;
    private final Deque<Sample> samples = new ArrayDeque<>();
    private final ReentrantLock measuring = new ReentrantLock();
    private Duration cpu = Duration.ZERO;
    private Instant measuredAt = Instant.now();

    SandboxMetrics(LiveSandbox live) {
        this.live = live;
    }

    synchronized List<Sample> samples() {
        return List.copyOf(samples);
    }

    /** It takes no second sample in one second. */
    void measure(boolean onlyIfBusy) {
        if (!measuring.tryLock()) {
            return;
        }
        try {
            var now = Instant.now();
            var second = now.truncatedTo(ChronoUnit.SECONDS);
            var passed = Duration.between(measuredAt, now);
            if (onlyIfBusy
                    ? passed.compareTo(INTERVAL) < 0
                    : samples().stream().anyMatch(each -> each.time().equals(second))) {
                return;
            }
            var used = live.cpuSoFar().minus(cpu);
            if (!onlyIfBusy || used.compareTo(BUSY) >= 0) {
                double share = used.toNanos()
                        / (passed.toNanos() + 1.0)
                        / live.limits().cores();
                add(new Sample(second, Math.min(100, Math.round(share * 10_000) / 100.0), live.memoryInUse(), disk()));
            }
            cpu = cpu.plus(used);
            measuredAt = now;
        } catch (IOException | Helper.Refusal e) {
            // It is paused, has ended, or can start no process just now.
        } finally {
            measuring.unlock();
        }
    }

    private synchronized void add(Sample sample) {
        samples.add(sample);
        if (samples.size() > KEPT) {
            samples.remove();
        }
    }

    private long disk() throws IOException {
        var folders = live.limits().scratch().stream().map(Limits.Scratch::path).toList();
        var command = Helper.command("space", Map.of("folders", folders), Map.of(), "/");
        try (var helper = new Helper(live.spawn(command), new Cancellation());
                var _ = new Alarm(PATIENCE, helper::close)) {
            return helper.answer().path("used").asLong();
        }
    }
}
