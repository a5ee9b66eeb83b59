package dev.belljar.grading;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.record.RunOrder;
import dev.belljar.run.CarriedFiles;
import dev.belljar.run.Job;
import dev.belljar.run.MeteredResult;
import dev.belljar.run.Runner;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Program;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Runs the cases of one job, each in a sandbox of its own. Safe for use by many threads. */
final class JobRunner {
    /** As the record of runs has it. */
    private static final String TOOL = "batch";

    /** Before each further try of a case whose sandbox failed. */
    private static final List<Duration> PAUSES =
            List.of(Duration.ofMillis(100), Duration.ofSeconds(1), Duration.ofSeconds(4));

    private static final int MAX_WARNINGS = 10;

    private final Runner runner;
    private final BatchRequest request;
    private final Submission job;
    private final Profile profile;
    private final Set<String> warnings = new LinkedHashSet<>();

    JobRunner(Runner runner, BatchRequest request, Submission job) {
        this.runner = runner;
        this.request = request;
        this.job = job;
        var plain = job.profile();
        // Every sandbox gets the seed, since Bash and Node can start Python.
        this.profile = Runtimes.suiting(
                plain.withLimits(plain.limits().asJudged()),
                job.code() + "\n" + job.testCode().orElse(""));
    }

    /** What it returns after the batch was cancelled means nothing. */
    CaseResult run(Submission.Case given) {
        for (int tries = 0; ; tries++) {
            CaseResult finding;
            try {
                finding = runOnce(given);
            } catch (BelljarException e) {
                // Only files can be too large here, and they count as the sandbox's memory.
                finding = e.code() == ErrorCode.TOO_LARGE
                        ? CaseResult.without(Verdict.MEMORY, "Its files do not fit in the sandbox.")
                        : CaseResult.without(Verdict.SANDBOX_ERROR, e.getMessage());
                if (runner.isStopping()) {
                    throw e;
                }
                if (e instanceof NotConfiguredException missing
                        && missing.reason() == NotConfiguredException.Reason.INTERPRETER_MISSING) {
                    return finding;
                }
            }
            if (finding.verdict() != Verdict.SANDBOX_ERROR
                    || CaseVerdict.LASTING.contains(new CaseVerdict(finding.verdict(), finding.reason()))
                    || tries == PAUSES.size()
                    || request.cancellation().await(PAUSES.get(tries))) {
                return finding;
            }
        }
    }

    synchronized List<String> warnings() {
        return List.copyOf(warnings);
    }

    private MeteredResult observe(Submission.Case given, Optional<Harness> harness) {
        var program = new Program(
                harness.isPresent() ? Harness.source(profile.language()) : job.code(),
                harness.map(each -> each.stdin(job.code(), job.testCode().orElseThrow()))
                        .orElse(given.stdin()),
                Optional.empty(),
                job.timeout(),
                given.outputLimit(),
                job.cpuLimit(),
                true);
        var files = new HashMap<>(job.files());
        if (harness.isPresent() && !given.stdin().isEmpty()) {
            files.put(Harness.INPUT, given.stdin());
        }
        var work = new Job(profile, program).withMemory(job.memory()).patiently();
        return runner.run(order(), work, CarriedFiles.of(files), request.cancellation());
    }

    private CaseResult runOnce(Submission.Case given) {
        var harness = job.testCode().map(_ -> new Harness());
        var observed = observe(given, harness);
        var run = observed.run();
        var caseVerdict = CaseVerdict.on(
                job, given, observed, harness.map(each -> each.ending(run.stderr(), job.expectsOutput())));
        note(run.warnings());
        String stderr = harness.map(each -> each.withoutMarks(run.stderr())).orElse(run.stderr());
        var output = new Excerpt(run.stdout(), stderr, run.stdoutTruncated(), run.stderrTruncated());
        return new CaseResult(
                caseVerdict.verdict(),
                caseVerdict.reason(),
                run.exitCode(),
                run.durationMs(),
                run.cpuMs(),
                run.peakMemoryBytes(),
                run.runId(),
                request.includesOutput() ? output.shortened(job.runs().size()) : null);
    }

    private RunOrder order() {
        var order = RunOrder.of(request.caller(), TOOL);
        return request.recordsText()
                ? order.withCode(job.code() + job.testCode().map("\n"::concat).orElse(""))
                : order.withoutText();
    }

    private synchronized void note(List<String> more) {
        more.stream().limit(MAX_WARNINGS - warnings.size()).forEach(warnings::add);
    }
}
