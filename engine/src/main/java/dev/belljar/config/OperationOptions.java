package dev.belljar.config;

import java.time.Duration;
import java.util.List;

/** The settings of a running server. */
public final class OperationOptions {
    public enum LogLevel {
        DEBUG,
        INFO,
        WARN,
        ERROR
    }

    public enum LogFormat {
        AUTO,
        JSON,
        TEXT
    }

    public static final Setting<LogLevel> LOG_LEVEL = Setting.choice(
                    "log-level", LogLevel.class, "The least that a server logs. debug adds a line for each request.")
            .orElse("info");
    public static final Setting<LogFormat> LOG_FORMAT = Setting.choice(
                    "log-format", LogFormat.class, "The form of a server's log. auto is text on a terminal, else json.")
            .orElse("auto");
    public static final Setting<Duration> DRAIN_TIMEOUT = Setting.duration(
                    "drain-timeout", "How long a stopping server lets its calls finish before it cancels them.")
            .orElse("25s");

    static final List<Setting<?>> ALL = List.of(LOG_LEVEL, LOG_FORMAT, DRAIN_TIMEOUT);

    private OperationOptions() {}
}
