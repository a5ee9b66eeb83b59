package dev.belljar.grading;

import dev.belljar.config.GradingOptions;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.run.Runner;
import java.io.IOException;
import java.util.function.LongPredicate;

/** Grades batches. Safe for use by many threads. */
public final class Grader {
    /** Takes a batch's results one at a time, as its jobs end. While it blocks, the batch starts little more. */
    public interface Listener {
        void accept(JobResult result) throws IOException;
    }

    private static final long USUAL_LINE_MEBIBYTES = 32;
    private static final int HEAP_SHARE = 32;

    private final Runner runner;
    private final JobReader reader;
    private final Settings settings;
    private final ByteSize largestLine;
    private final JobMemoryLimit room;

    public Grader(Runner runner, JobReader reader, Settings settings) {
        this.runner = runner;
        this.reader = reader;
        this.settings = settings;
        long fitting = Math.ceilDiv(Runtime.getRuntime().maxMemory() / HEAP_SHARE, 1 << 20);
        this.largestLine = settings.find(GradingOptions.MAX_JOB_SIZE)
                .orElse(ByteSize.mebibytes(Math.min(fitting, USUAL_LINE_MEBIBYTES)));
        this.room = new JobMemoryLimit(largestLine);
    }

    /** The longest line that can be a job. */
    public ByteSize largestLine() {
        return largestLine;
    }

    /** A place for a batch that arrives as a stream. The caller fills and closes it. */
    public JobFile spool() {
        return JobFile.in(settings.get(Options.DATA), settings.get(GradingOptions.MAX_BATCH_SIZE));
    }

    /** Returns once a back end is usable, and throws the reason if none is. */
    public void requireBackend(Cancellation cancellation) {
        runner.requireBackend(cancellation);
    }

    /**
     * Grades the wanted lines, and returns when each has had its result or the batch has been cancelled.
     *
     * @param wanted is asked with each line's number
     * @throws IOException the listener's, which cancels the batch
     * @throws dev.belljar.core.BelljarException if Belljar is stopping; or, after the results of the lines before that
     *     place, if the file cannot be read to its end
     */
    public void grade(JobFile jobs, LongPredicate wanted, BatchRequest request, Listener listener) throws IOException {
        new GradingBatch(runner, new JobParser(reader, largestLine), room, request, listener).grade(jobs, wanted);
    }
}
