package dev.belljar.cli.batch;

import dev.belljar.Belljar;
import dev.belljar.admission.RunQueue;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.cli.common.StopSignals;
import dev.belljar.cli.common.Terminal;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.grading.BatchRequest;
import dev.belljar.grading.Conditions;
import dev.belljar.grading.Grader;
import dev.belljar.grading.JobFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "batch",
        description = {
            "Grades a file of jobs in JSON Lines, each case in a fresh sandbox, and prints a line of JSON for each job.",
            "After an interruption, the same command goes on where it was.",
            "Exits with 0 when every job was graded, whatever its verdict; with 1 after a bad line or a sandbox_error."
        })
public final class BatchCommand extends EngineCommand {
    private static final int INCOMPLETE = 1;
    private static final int INTERRUPTED = 130;

    @Parameters(paramLabel = "FILE", description = "The jobs, or - to read them from stdin.")
    private Path file = Path.of("");

    @Option(
            names = {"-j", "--jobs"},
            paramLabel = "N",
            description = "How many cases run at one time. Default: two for each core.")
    private @Nullable Integer parallelism;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Write the results here. Jobs that have a result there already are not graded again.")
    private @Nullable Path output;

    @Option(names = "--restart", description = "Drop earlier results, and grade every job.")
    private boolean restart;

    @Option(names = "--include-output", description = "Put each program's stdout and stderr in its result.")
    private boolean includesOutput;

    @Option(names = "--record", description = "Keep code and output in the record of runs.")
    private boolean records;

    @Override
    public Settings adjust(Settings settings) {
        if (parallelism == null) {
            return settings;
        }
        if (parallelism < 1 || parallelism > BatchRequest.MAX_PARALLELISM) {
            throw invalid("--jobs must be from 1 to " + BatchRequest.MAX_PARALLELISM + ".");
        }
        return settings.find(Options.CONCURRENCY).isPresent()
                ? settings
                : settings.with(Options.CONCURRENCY, Integer.toString(RunQueue.concurrencyFor(parallelism)));
    }

    @Override
    public int run(Belljar belljar, Settings settings) throws IOException {
        var cancellation = new Cancellation();
        var _ = StopSignals.listen().first().thenRun(cancellation::cancel);
        var request = new BatchRequest(
                Caller.LOCAL,
                Optional.ofNullable(parallelism).orElseGet(BatchRequest::usualParallelism),
                includesOutput,
                records,
                cancellation);
        var grader = belljar.grader();
        belljar.keepPool();
        try (var jobs = open(grader, cancellation)) {
            var index = isRegular() ? Optional.of(JobIndex.of(jobs, grader.largestLine())) : Optional.<JobIndex>empty();
            try (var results = results(settings, index)) {
                return grade(
                        belljar,
                        settings,
                        jobs,
                        request,
                        results,
                        new BatchProgress(index.map(JobIndex::count), output == null));
            }
        } catch (BatchResults.Unread e) {
            return Diagnostics.BROKEN_PIPE;
        } catch (IOException e) {
            throw new BelljarException(ErrorCode.UNAVAILABLE, "The results cannot be kept: " + Text.reason(e) + ".", e);
        }
    }

    private int grade(
            Belljar belljar,
            Settings settings,
            JobFile jobs,
            BatchRequest request,
            BatchResults results,
            BatchProgress progress)
            throws IOException {
        var grader = belljar.grader();
        String conditions = Conditions.hash(settings, belljar.imageIdentity().get(request.cancellation()));
        try (progress) {
            var done = results.resume(conditions, progress::countEarlier);
            progress.begin();
            grader.grade(jobs, line -> !done.test(line), request, result -> {
                results.add(result, conditions);
                progress.count(result);
            });
        }
        if (request.cancellation().isCancelled()) {
            Diagnostics.say(results.canResume() ? "Interrupted. The same command goes on from here." : "Interrupted.");
            return INTERRUPTED;
        }
        results.finish(progress.hadSandboxErrors());
        return progress.hadSandboxErrors() || progress.hadBadLines() ? INCOMPLETE : 0;
    }

    private boolean isStdin() {
        return file.toString().equals("-");
    }

    private boolean isRegular() {
        return !isStdin() && Files.isRegularFile(file);
    }

    private JobFile open(Grader grader, Cancellation cancellation) {
        try {
            if (isRegular()) {
                return JobFile.of(file);
            }
            if (Files.isDirectory(file)) {
                throw new IOException("It is a folder");
            }
            InputStream source = isStdin() ? System.in : Files.newInputStream(file);
            var jobs = grader.spool();
            Thread.ofPlatform().daemon().start(() -> jobs.fill(source, cancellation));
            return jobs;
        } catch (IOException e) {
            throw invalid("Cannot read " + Terminal.name(file.toString()) + ": " + Text.reason(e) + ".");
        }
    }

    private BatchResults results(Settings settings, Optional<JobIndex> index) throws IOException {
        if (output == null) {
            return index.isEmpty()
                    ? BatchResults.printed()
                    : BatchResults.printed(Journals.of(settings, file, includesOutput), index.get(), restart);
        }
        if (isRegular() && Files.exists(output) && Files.isSameFile(file, output)) {
            throw invalid("--output names the file of jobs itself.");
        }
        return BatchResults.written(output, index, restart);
    }

    private static BelljarException invalid(String message) {
        return new BelljarException(ErrorCode.INVALID_ARGUMENT, message);
    }
}
