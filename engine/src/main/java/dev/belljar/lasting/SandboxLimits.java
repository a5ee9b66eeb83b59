package dev.belljar.lasting;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import dev.belljar.sandbox.Limits;
import java.time.Duration;
import java.util.Objects;

/**
 * The operator's bounds on sandboxes that last, and on shell sessions.
 *
 * @param each those of a project's sandbox
 * @param most one account's sandboxes
 * @param mostSessions one account's shell sessions
 * @param idle after which a shell session ends, and a paused sandbox loses its processes
 */
public record SandboxLimits(
        Limits each, ByteSize root, int most, Duration maxTimeout, int mostSessions, Duration idle) {
    private static final int LEAST_MEBIBYTES = 64;

    public int cores(SandboxSpec spec) {
        return Objects.requireNonNullElse(spec.cores(), (int) Math.ceil(each.cores()));
    }

    public ByteSize memory(SandboxSpec spec) {
        Integer asked = spec.memoryMib();
        return asked == null ? each.memory() : ByteSize.mebibytes(asked);
    }

    public ByteSize root(SandboxSpec spec) {
        return withinMemory(root, spec);
    }

    Limits of(SandboxSpec spec) {
        var scratch = each.scratch().stream()
                .map(folder -> new Limits.Scratch(folder.path(), withinMemory(folder.size(), spec)))
                .toList();
        return new Limits(each.memory(), each.processes(), Math.min(each.cores(), cores(spec)), scratch);
    }

    /** A full folder is an error for the writer. Files that fill the memory end the sandbox, and are all lost. */
    private ByteSize withinMemory(ByteSize folder, SandboxSpec spec) {
        return new ByteSize(Math.min(folder.bytes(), memory(spec).bytes() / 4 * 3));
    }

    void check(SandboxSpec spec) {
        spec.requireSmall();
        require(
                cores(spec) >= 1 && cores(spec) <= Math.ceil(each.cores()),
                "cpuCount is 1 to " + (int) Math.ceil(each.cores()),
                "project-cores");
        long mebibytes = memory(spec).bytes() >> 20;
        require(
                spec.memoryMib() == null
                        || (mebibytes >= LEAST_MEBIBYTES
                                && memory(spec).bytes() <= each.memory().bytes()),
                "memoryMB is " + LEAST_MEBIBYTES + " to " + (each.memory().bytes() >> 20),
                "project-memory");
    }

    Duration check(Duration timeout) {
        require(
                !timeout.isNegative() && timeout.compareTo(maxTimeout) <= 0,
                "timeout is 0 to " + maxTimeout.toSeconds() + " seconds",
                "max-sandbox-timeout");
        return timeout;
    }

    private static void require(boolean holds, String range, String setting) {
        if (!holds) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT, "A sandbox's " + range + ". --" + setting + " sets the most.");
        }
    }
}
