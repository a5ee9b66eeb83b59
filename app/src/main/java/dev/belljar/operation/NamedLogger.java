package dev.belljar.operation;

import org.jspecify.annotations.Nullable;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;

/** Writes to the server's {@link Log} once there is one, and plainly to stderr in every other command. */
final class NamedLogger extends LegacyAbstractLogger {
    private static final long serialVersionUID = 1;

    @SuppressWarnings("NonFinalStaticField") // SLF4J's loggers are global, and exist before the settings are read.
    private static volatile @Nullable Log server;

    private final boolean own;

    NamedLogger(String name) {
        this.name = name;
        this.own = name.startsWith("dev.belljar.");
    }

    static void sendTo(@Nullable Log log) {
        server = log;
    }

    @Override
    public boolean isTraceEnabled() {
        return false;
    }

    @Override
    public boolean isDebugEnabled() {
        return takes(Level.DEBUG);
    }

    @Override
    public boolean isInfoEnabled() {
        return takes(Level.INFO);
    }

    @Override
    public boolean isWarnEnabled() {
        return takes(Level.WARN);
    }

    @Override
    public boolean isErrorEnabled() {
        return true;
    }

    @Override
    protected @Nullable String getFullyQualifiedCallerName() {
        return null;
    }

    @Override
    protected void handleNormalizedLoggingCall(
            Level level,
            @Nullable Marker marker,
            @Nullable String pattern,
            @Nullable Object @Nullable [] arguments,
            @Nullable Throwable problem) {
        var log = server;
        if (log == null) {
            System.err.println(level + " " + MessageFormatter.basicArrayFormat(pattern, arguments));
            if (problem != null) {
                problem.printStackTrace();
            }
        } else {
            log.entry(level, "note", Redaction.message(String.valueOf(pattern), arguments, own))
                    .with("logger", name)
                    .because(problem)
                    .write();
        }
    }

    /** Beneath warnings, libraries log headers and whole buffers. */
    private boolean takes(Level level) {
        var log = server;
        return (own || level == Level.WARN) && (log == null ? level != Level.DEBUG : log.takes(level));
    }
}
