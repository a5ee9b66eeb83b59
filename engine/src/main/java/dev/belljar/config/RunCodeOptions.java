package dev.belljar.config;

import java.time.Duration;
import java.util.List;

/** The settings of the route that stands in for SandboxFusion. */
public final class RunCodeOptions {
    public static final Setting<String> ACCOUNT = Setting.text(
            "run-code-account",
            "NAME",
            "Turns on POST /run_code, where callers with no key then act as this account. Default: off.");
    public static final Setting<Duration> WAIT = Setting.duration(
                    "run-code-wait", "How long a call to /run_code may wait for its turn, beyond its compile_timeout.")
            .orElse("8s");

    static final List<Setting<?>> ALL = List.of(ACCOUNT, WAIT);

    private RunCodeOptions() {}
}
