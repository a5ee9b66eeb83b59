package dev.belljar.sandbox.linux;

import java.util.Locale;

/** The cgroup controllers that Belljar uses. CPUACCT is version 1's; version 2 counts CPU time everywhere. */
enum Controller {
    MEMORY,
    PIDS,
    CPU,
    CPUACCT;

    String kernelName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
