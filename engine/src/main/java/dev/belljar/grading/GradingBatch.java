package dev.belljar.grading;

import dev.belljar.admission.Permit;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.run.Runner;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** One batch under way. Its thread reads the jobs, and gives each case a thread as soon as the batch has a free slot. */
final class GradingBatch {
    private final Runner runner;
    private final JobParser parser;
    private final JobMemoryLimit room;
    private final BatchRequest request;
    private final Cancellation cancellation;
    private final Grader.Listener listener;
    private final Semaphore slots;
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    GradingBatch(Runner runner, JobParser parser, JobMemoryLimit room, BatchRequest request, Grader.Listener listener) {
        this.runner = runner;
        this.parser = parser;
        this.room = room;
        this.request = request;
        this.cancellation = request.cancellation();
        this.listener = listener;
        this.slots = new Semaphore(request.parallelism());
    }

    void grade(JobFile jobs, LongPredicate wanted) throws IOException {
        try (var _ = cancellation.onCancel(jobs::abandon);
                var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var lines = new LineIndex(jobs);
            for (var line = lines.next(); line.isPresent() && !cancellation.isCancelled(); line = lines.next()) {
                if (wanted.test(line.get().number())) {
                    begin(line.get(), threads);
                }
            }
        } catch (BelljarException e) {
            if (!cancellation.isCancelled()) {
                throw e;
            }
        }
        switch (failure.get()) {
            case null -> {}
            case IOException e -> throw e;
            case RuntimeException e -> throw e;
            case Throwable e -> throw new IllegalStateException(e);
        }
    }

    private void begin(LineIndex.Line line, Executor threads) {
        room.take(request, parser.heldLength(line)).ifPresent(permit -> {
            var share = new Share(permit);
            try (share) {
                switch (parser.parse(line)) {
                    case JobParser.Bad(var result) -> tell(result);
                    case JobParser.Good good -> begin(good, share, threads);
                }
            }
        });
    }

    private void begin(JobParser.Good good, Share share, Executor threads) {
        var jobRunner = new JobRunner(runner, request, good.job());
        var cases = good.job().runs();
        var findings = new CaseResult[cases.size()];
        var left = new AtomicInteger(cases.size());
        for (int next = 0; next < cases.size() && !cancellation.isCancelled(); next++) {
            int index = next;
            slots.acquireUninterruptibly();
            share.add();
            threads.execute(() -> {
                try (share) {
                    findings[index] = jobRunner.run(cases.get(index));
                    if (left.decrementAndGet() == 0) {
                        tell(graded(good, List.of(findings), jobRunner.warnings()));
                    }
                } catch (RuntimeException | Error e) {
                    fail(e);
                } finally {
                    slots.release();
                }
            });
        }
    }

    private static JobResult graded(JobParser.Good good, List<CaseResult> findings, List<String> warnings) {
        boolean hasCases = !good.job().cases().isEmpty();
        return new JobResult.Graded(
                good.id(),
                good.line(),
                hasCases ? CaseResult.ofAll(findings) : findings.getFirst(),
                hasCases ? findings : List.of(),
                warnings,
                good.hash());
    }

    /** A run that a cancellation cut short says nothing of its program, so no result follows one. */
    private synchronized void tell(JobResult result) {
        try {
            if (!cancellation.isCancelled()) {
                listener.accept(result);
            }
        } catch (IOException | RuntimeException e) {
            fail(e);
        }
    }

    private void fail(Throwable cause) {
        failure.compareAndSet(null, cause);
        cancellation.cancel();
    }

    /** A job's room, which is given back when the reader and each of its cases have closed it. */
    private static final class Share implements AutoCloseable {
        private final Permit permit;
        private final AtomicInteger holders = new AtomicInteger(1);

        Share(Permit permit) {
            this.permit = permit;
        }

        void add() {
            holders.incrementAndGet();
        }

        @Override
        public void close() {
            if (holders.decrementAndGet() == 0) {
                permit.close();
            }
        }
    }
}
