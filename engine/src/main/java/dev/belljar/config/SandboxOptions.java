package dev.belljar.config;

import dev.belljar.core.ByteSize;
import java.time.Duration;
import java.util.List;

/** The settings of persistent sandboxes. Their memory and cores are those of a project's sandbox. */
public final class SandboxOptions {
    public static final Setting<ByteSize> ROOT_SIZE = Setting.size(
                    "root-size",
                    "1MiB",
                    "1024GiB",
                    "What a persistent sandbox can write outside /work. It counts as memory.")
            .orElse("2GiB");
    public static final Setting<Integer> MOST = Setting.count(
                    "max-sandboxes",
                    0,
                    100_000,
                    "One account's persistent sandboxes, paused ones included. 0 allows none.")
            .orElse("1000");
    public static final Setting<Duration> MAX_TIMEOUT = Setting.retention(
                    "max-sandbox-timeout", "How far ahead the deadline of a persistent sandbox may be set.")
            .orElse("24h");
    public static final Setting<String> DOMAIN = Setting.text(
            "sandbox-domain",
            "NAME",
            "The name, with any port, whose subdomains lead to this server: PORT-ID.NAME is a sandbox's port. Default: localhost.");

    static final List<Setting<?>> ALL = List.of(ROOT_SIZE, MOST, MAX_TIMEOUT, DOMAIN);

    private SandboxOptions() {}
}
