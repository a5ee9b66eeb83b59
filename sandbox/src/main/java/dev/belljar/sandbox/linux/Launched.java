package dev.belljar.sandbox.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;

/** A bubblewrap process of ours. Its pid stays ours until {@link #close} reaps it, so a signal cannot go astray. */
final class Launched implements AutoCloseable {
    private static final int SIGKILL = 9;
    private static final int MAX_DIAGNOSTICS = 4096;
    private static final Duration LAST_WORDS = Duration.ofMillis(100);

    private final int pid;
    private final UnixSocket errors;
    private boolean reaped;

    Launched(int pid, UnixSocket errors) {
        this.pid = pid;
        this.errors = errors;
    }

    int pid() {
        return pid;
    }

    /** What it and its child have written to stderr. */
    String diagnostics() {
        byte[] text = new byte[MAX_DIAGNOSTICS];
        int length = 0;
        try {
            while (length < text.length && errors.descriptor().awaitReadable(LAST_WORDS)) {
                int count = errors.input().read(text, length, text.length - length);
                if (count < 0) {
                    break;
                }
                length += count;
            }
        } catch (IOException e) {
            // What has been read is all there is.
        }
        return new String(text, 0, length, UTF_8).strip();
    }

    @Override
    public synchronized void close() {
        if (!reaped) {
            reaped = true;
            Libc.raw("kill", pid, SIGKILL);
            try {
                Libc.call("waitpid", pid, 0, 0);
            } catch (Libc.Failure e) {
                // An application that embeds Belljar and ignores SIGCHLD has nothing to reap.
            }
            errors.close();
        }
    }
}
