package dev.belljar.operation;

import dev.belljar.Belljar;
import dev.belljar.core.ErrorCode;
import dev.belljar.record.RunSummary;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter.MeterProvider;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** The server's meters. Each label takes its values from a fixed set, so that no caller can add a series. */
final class Metrics {
    private static final Duration[] BUCKETS = LongStream.of(
                    5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 120_000, 600_000)
            .mapToObj(Duration::ofMillis)
            .toArray(Duration[]::new);

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final MeterProvider<Counter> runs =
            Counter.builder("belljar.runs").description("Finished runs.").withRegistry(registry);
    private final MeterProvider<Timer> durations = Timer.builder("belljar.run.duration")
            .description("Wall-clock time of runs, without their wait in the queue.")
            .serviceLevelObjectives(BUCKETS)
            .withRegistry(registry);
    private final MeterProvider<Counter> cpu = Counter.builder("belljar.run.cpu")
            .description("CPU time of runs.")
            .baseUnit("seconds")
            .withRegistry(registry);
    private final Counter receipts =
            Counter.builder("belljar.receipts").description("Receipts signed.").register(registry);
    private final MeterProvider<Counter> requests = Counter.builder("belljar.http.requests")
            .description("Answered requests.")
            .withRegistry(registry);
    private final MeterProvider<Timer> latencies = Timer.builder("belljar.http.request.duration")
            .description("Time from a request's first byte to the last of its answer.")
            .serviceLevelObjectives(BUCKETS)
            .withRegistry(registry);
    private final MeterProvider<Counter> refusals = Counter.builder("belljar.refusals")
            .description("Refused calls, over plain HTTP and MCP.")
            .withRegistry(registry);

    Metrics(Belljar belljar, Log log) {
        // Each is there from the start, or a rate would miss the first refusal.
        for (var code : ErrorCode.values()) {
            refusals.withTag("code", code.wireName()).increment(0);
        }
        gauge(
                "belljar.queue.running",
                "Runs that have their turn.",
                belljar.admission().queue()::running);
        gauge(
                "belljar.queue.waiting",
                "Calls that wait for their turn.",
                belljar.admission().queue()::waiting);
        gauge("belljar.sessions.open", "Open Python sessions.", belljar.sessions()::count);
        FunctionCounter.builder("belljar.log.dropped.lines", log, Log::dropped)
                .description("Lines of the log that were not read in time.")
                .register(registry);
        new JvmMemoryMetrics().bindTo(registry);
        new JvmThreadMetrics().bindTo(registry);
        new FileDescriptorMetrics().bindTo(registry);
        new UptimeMetrics().bindTo(registry);
    }

    void ran(RunSummary run) {
        var kind = Tags.of("tool", run.tool(), "language", run.language());
        runs.withTags(kind.and("ended_by", run.endedBy())).increment();
        durations.withTags(kind).record(Duration.ofMillis(run.durationMs()));
        if (run.cpuMs() != null) {
            cpu.withTags(kind).increment(run.cpuMs() / 1000.0);
        }
        if (run.attested()) {
            receipts.increment();
        }
    }

    void refused(ErrorCode code) {
        refusals.withTag("code", code.wireName()).increment();
    }

    void answered(Monitor.Origin origin, int status, Duration took) {
        requests.withTags("route", origin.route(), "method", origin.method(), "status", Integer.toString(status))
                .increment();
        latencies.withTag("route", origin.route()).record(took);
    }

    void gauge(String name, String description, Supplier<Number> value) {
        Gauge.builder(name, value).description(description).register(registry);
    }

    String scrape() {
        return registry.scrape();
    }
}
