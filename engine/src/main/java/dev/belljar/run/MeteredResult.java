package dev.belljar.run;

/**
 * A run's result, and what the kernel's counters say of its memory.
 *
 * @param shortage why a process of it was killed for want of memory, if one was
 */
public record MeteredResult(ProjectResult result, MemoryShortage shortage) {
    public RunResult run() {
        return result.run();
    }
}
