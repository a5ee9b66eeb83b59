package dev.belljar.cli.common;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Gives long work the chance to clean up after itself when the command is stopped, as by Ctrl-C. */
public final class Stoppable {
    private static final int PATIENCE_SECONDS = 30;
    private static final int INTERRUPTED = 130;

    public interface Work {
        void run() throws InterruptedException;
    }

    private Stoppable() {}

    /** Returns the exit code. */
    public static int run(Work work) {
        var worker = Thread.currentThread();
        var ended = new CountDownLatch(1);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(worker, ended)));
        try {
            work.run();
            return 0;
        } catch (InterruptedException e) {
            return INTERRUPTED;
        } finally {
            ended.countDown();
        }
    }

    private static void stop(Thread worker, CountDownLatch ended) {
        if (ended.getCount() > 0) {
            Diagnostics.say("Stopping, and removing what was half built.");
            worker.interrupt();
            try {
                var _ = ended.await(PATIENCE_SECONDS, TimeUnit.SECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
