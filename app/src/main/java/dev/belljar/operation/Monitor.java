package dev.belljar.operation;

import dev.belljar.Belljar;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.record.RunSummary;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/** Tells the log and the metrics what a server does. The names of users, projects and files stay out of both. */
public final class Monitor {
    /**
     * What may be told of a request.
     *
     * @param route its pattern, never its path
     */
    public record Origin(
            String method, String route, @Nullable String account) {}

    private final Log log;
    private final Metrics metrics;

    public Monitor(Belljar belljar, Log log) {
        this.log = log;
        this.metrics = new Metrics(belljar, log);
        belljar.runs().onEach(this::ran);
    }

    /** In Prometheus's text format. */
    public String metrics() {
        return metrics.scrape();
    }

    public void watchDrain(BooleanSupplier hasBegun) {
        metrics.gauge("belljar.draining", "1 while the server is stopping.", () -> hasBegun.getAsBoolean() ? 1 : 0);
    }

    public void draining(int requests, Duration patience) {
        log.entry(Level.INFO, "draining", "stopping once the calls under way are answered; signal again to stop now")
                .with("requests", requests)
                .with("timeout_ms", patience.toMillis())
                .write();
    }

    public void answered(Origin origin, int status, Duration took) {
        metrics.answered(origin, status, took);
        if (log.takes(Level.DEBUG)) {
            entry(Level.DEBUG, "request", "a request was answered", origin)
                    .with("status", status)
                    .with("duration_ms", took.toMillis())
                    .write();
        }
    }

    /** The refusal's message is left out, since it quotes the arguments. */
    public void refused(Origin origin, BelljarException refusal) {
        var code = refusal.code();
        metrics.refused(code);
        boolean ours = code == ErrorCode.INTERNAL || code == ErrorCode.UNAVAILABLE;
        entry(ours ? Level.WARN : Level.INFO, "refusal", "a call was refused", origin)
                .with("code", code.wireName())
                .with(
                        "reason",
                        refusal instanceof NotConfiguredException e ? e.reason().wireName() : null)
                .because(ours && refusal.getCause() != null ? refusal : null)
                .write();
    }

    private void ran(RunSummary run) {
        metrics.ran(run);
        log.entry(Level.INFO, "run", "a run ended")
                .with("run_id", run.runId())
                .with("account", run.account())
                .with("tool", run.tool())
                .with("language", run.language())
                .with("ended_by", run.endedBy())
                .with("exit_code", run.exitCode())
                .with("duration_ms", run.durationMs())
                .with("cpu_ms", run.cpuMs())
                .with("peak_memory_bytes", run.peakMemoryBytes())
                .with("changed", run.changed())
                .with("attested", run.attested())
                .write();
    }

    private Log.Entry entry(Level level, String event, String message, Origin origin) {
        return log.entry(level, event, message)
                .with("account", origin.account())
                .with("method", origin.method())
                .with("route", origin.route());
    }
}
