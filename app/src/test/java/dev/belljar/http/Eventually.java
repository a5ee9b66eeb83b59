package dev.belljar.http;

import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

final class Eventually {
    private Eventually() {}

    static void until(String what, Callable<Boolean> holds) throws Exception {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
        while (!holds.call()) {
            if (System.nanoTime() - deadline > 0) {
                throw new AssertionError("Gave up waiting until " + what);
            }
            Thread.sleep(20);
        }
    }
}
