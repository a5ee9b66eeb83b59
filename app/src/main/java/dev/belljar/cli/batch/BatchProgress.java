package dev.belljar.cli.batch;

import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.FindingsPrinter;
import dev.belljar.cli.common.StandardStream;
import dev.belljar.grading.JobResult;
import dev.belljar.grading.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Counts a batch's results, and says on stderr how far it is: in one line on a terminal, else in a line now and then. */
final class BatchProgress implements AutoCloseable {
    private static final Duration ON_A_TERMINAL = Duration.ofMillis(200);
    private static final Duration IN_A_LOG = Duration.ofSeconds(5);
    private static final String CLEAR_LINE = "\r\033[K";
    private static final int BAD_LINES_SHOWN = 20;

    private final Optional<Integer> total;
    private final Map<Verdict, Long> verdicts = new EnumMap<>(Verdict.class);

    /** Not where results scroll through the same terminal. */
    private final boolean inPlace;

    private long badLines;
    private long earlier;
    private long done;
    private long began;
    private long lastShown;
    private boolean begun;

    /** @param total empty for jobs that come through a pipe */
    BatchProgress(Optional<Integer> total, boolean printsResults) {
        this.total = total;
        this.inPlace = StandardStream.ERR.isTerminal() && !(printsResults && StandardStream.OUT.isTerminal());
    }

    void countEarlier(Verdict verdict) {
        verdicts.merge(verdict, 1L, Long::sum);
        earlier++;
        done++;
    }

    void begin() {
        begun = true;
        began = System.nanoTime();
        if (earlier > 0) {
            Diagnostics.say("Resuming: " + FindingsPrinter.count(earlier, "job")
                    + " graded already. --restart grades all again.");
        }
        show();
    }

    void count(JobResult result) {
        done++;
        switch (result) {
            case JobResult.Graded graded -> verdicts.merge(graded.finding().verdict(), 1L, Long::sum);
            case JobResult.Refused refused -> {
                if (badLines++ < BAD_LINES_SHOWN) {
                    clear();
                    Diagnostics.warn(refused.error().path("message").asText());
                }
            }
        }
        if (System.nanoTime() - lastShown >= (inPlace ? ON_A_TERMINAL : IN_A_LOG).toNanos()) {
            show();
        }
    }

    boolean hadSandboxErrors() {
        return verdicts.containsKey(Verdict.SANDBOX_ERROR);
    }

    boolean hadBadLines() {
        return badLines > 0;
    }

    /** Prints the summary. */
    @Override
    public void close() {
        if (!begun) {
            return;
        }
        var counts = new ArrayList<String>();
        verdicts.forEach((verdict, count) -> counts.add(count + " " + verdict.wireName()));
        if (badLines > 0) {
            counts.add(FindingsPrinter.count(badLines, "bad line"));
        }
        clear();
        Diagnostics.say(String.format(Locale.ROOT, "%s in %.1f s", share(), seconds())
                + (counts.isEmpty() ? "." : ": " + String.join(", ", counts) + "."));
    }

    private void show() {
        lastShown = System.nanoTime();
        String line = share() + ", " + verdicts.getOrDefault(Verdict.PASSED, 0L) + " passed";
        if (done > earlier) {
            double rate = (done - earlier) / seconds();
            line += String.format(Locale.ROOT, ", %.1f a second", rate)
                    + total.map(all -> ", " + Math.round((all - done) / rate) + " s left")
                            .orElse("");
        }
        System.err.print(inPlace ? CLEAR_LINE + "belljar: " + line : "belljar: " + line + "\n");
    }

    private void clear() {
        System.err.print(inPlace ? CLEAR_LINE : "");
    }

    private String share() {
        return done + total.map(all -> "/" + all + " jobs").orElse(done == 1 ? " job" : " jobs");
    }

    private double seconds() {
        return (System.nanoTime() - began) / 1e9;
    }
}
