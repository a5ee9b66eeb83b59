package dev.belljar.run;

import dev.belljar.attest.Evidence;
import dev.belljar.core.Sha256;
import dev.belljar.record.RunOrder;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.Program;
import dev.belljar.sandbox.Protection;
import dev.belljar.workspace.versions.ChangedFile;
import java.io.InputStream;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Watches a run that is to have a receipt. All that it reports was seen by the host, outside the sandbox. */
final class EvidenceCollector {
    private final RunOrder order;
    private final Job job;
    private final Backend backend;
    private final List<Evidence.Input> inputs;
    private final Optional<StdinDigest> stream;
    private final Instant startedAt = Instant.now();

    /** Make it just before the program starts. */
    EvidenceCollector(RunOrder order, Job job, Backend backend, List<Evidence.Input> inputs) {
        this.order = order;
        this.job = job;
        this.backend = backend;
        this.inputs = inputs;
        this.stream = job.program()
                .moreStdin()
                .map(rest -> new StdinDigest(job.program().stdin(), rest));
    }

    /** The job's program, with its standard input passing through here. */
    Program program() {
        return job.program().withMoreStdin(stream.map(InputStream.class::cast));
    }

    /** Hashes now, so that no transaction waits for that, and returns what makes the evidence once the files are known. */
    Function<List<ChangedFile>, Evidence> testify(RunResult run, Optional<String> joined, Instant endedAt) {
        var output = joined.map(Sha256::of);
        var request = request();
        var ending = new Evidence.Ending(
                Sha256.of(run.stdout()),
                Sha256.of(run.stderr()),
                run.stdoutTruncated(),
                run.stderrTruncated(),
                run.exitCode(),
                run.timedOut(),
                run.endedBy().wireName(),
                startedAt,
                endedAt,
                run.durationMs(),
                Optional.ofNullable(run.cpuMs()),
                Optional.ofNullable(run.peakMemoryBytes()));
        var setting = new Evidence.Setting(run.image(), backend.imageDigest(), run.backend(), limits());
        return files -> {
            var evidence = new Evidence(
                    run.runId(),
                    request,
                    setting,
                    ending,
                    files.stream().map(EvidenceCollector::output).toList());
            return output.map(evidence::withOutput).orElse(evidence);
        };
    }

    private Evidence.Request request() {
        return new Evidence.Request(
                order.tool(),
                job.profile().language().wireName(),
                Sha256.of(order.code()),
                stream.map(StdinDigest::sha256)
                        .orElseGet(() -> Sha256.of(job.program().stdin())),
                order.folder().orElse(job.profile().workdir()),
                inputs,
                order.receipt().flatMap(RunOrder.Receipt::nonce));
    }

    private Evidence.Limits limits() {
        var limits = job.profile().limits();
        return new Evidence.Limits(
                job.program().timeout(),
                limits.memory().bytes(),
                limits.processes(),
                limits.cores(),
                job.program().outputLimit().bytes(),
                backend.protections().stream()
                        .filter(Protection.Missing.class::isInstance)
                        .map(Protection::name)
                        .toList());
    }

    private static Evidence.Output output(ChangedFile file) {
        return new Evidence.Output(
                file.path(),
                file.version(),
                file.size(),
                Optional.ofNullable(file.sha256()),
                file.change().wireName());
    }
}
