package dev.belljar.client;

/** How a command in a sandbox that lasts has ended. */
public final class CommandResult {
    private final int exitCode;
    private final String stdout;
    private final String stderr;
    private final boolean timedOut;

    CommandResult(int exitCode, String stdout, String stderr, boolean timedOut) {
        this.exitCode = exitCode;
        this.stdout = stdout;
        this.stderr = stderr;
        this.timedOut = timedOut;
    }

    /** -1 if a signal or its timeout ended it. */
    public int exitCode() {
        return exitCode;
    }

    /** As UTF-8. */
    public String stdout() {
        return stdout;
    }

    /** As UTF-8. */
    public String stderr() {
        return stderr;
    }

    /** Whether it was killed at its timeout. What it printed before is kept. */
    public boolean timedOut() {
        return timedOut;
    }
}
