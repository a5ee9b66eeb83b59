package dev.belljar.operation;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;

/** Writes lines on a thread of its own, so that a reader who stalls costs lines, and neither time nor memory. */
final class LineQueue {
    static final int MAX_BYTES = 1 << 20;

    private final OutputStream out;
    private final LongFunction<byte[]> lossNotice;
    private final Deque<byte[]> lines = new ArrayDeque<>();

    /** Of the lines that wait, and the one being written. */
    private int bytes;

    private long dropped;
    private long untold;

    /** The notice makes the line that stands in for a number of dropped ones. */
    LineQueue(OutputStream out, LongFunction<byte[]> lossNotice) {
        this.out = out;
        this.lossNotice = lossNotice;
    }

    void start() {
        Thread.ofPlatform().daemon().name("belljar-log").start(this::writeAll);
    }

    synchronized void add(byte[] line) {
        if (bytes + line.length > MAX_BYTES) {
            dropped++;
            untold++;
        } else {
            append(line);
        }
    }

    synchronized long dropped() {
        return dropped;
    }

    /** Waits until all is written, or the time is up. */
    synchronized void flush(Duration patience) throws InterruptedException {
        long deadline = System.nanoTime() + patience.toNanos();
        while (bytes > 0 && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
    }

    private void append(byte[] line) {
        lines.add(line);
        bytes += line.length;
        notifyAll();
    }

    private void writeAll() {
        try {
            while (true) {
                byte[] line = next();
                finish(line, write(line));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized byte[] next() throws InterruptedException {
        while (lines.isEmpty()) {
            wait();
        }
        return lines.remove();
    }

    /** One write for each line, so that processes which share a file or pipe do not cut into each other's. */
    private boolean write(byte[] line) {
        try {
            out.write(line);
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    private synchronized void finish(byte[] line, boolean written) {
        bytes -= line.length;
        if (!written) {
            dropped++;
            untold++;
        } else if (untold > 0 && bytes < MAX_BYTES / 2) {
            append(lossNotice.apply(untold));
            untold = 0;
        }
        notifyAll();
    }
}
