package dev.belljar.operation;

import java.util.ResourceBundle;
import org.jspecify.annotations.Nullable;

/**
 * Sends the JDK's own warnings the way of any library's. Without this, the JDK would search every jar for such a class
 * and then set up {@code java.util.logging}, even to exit.
 */
public final class JdkLoggers extends System.LoggerFinder {
    @Override
    public System.Logger getLogger(String name, Module module) {
        return new Warnings(name);
    }

    private record Warnings(String getName) implements System.Logger {
        @Override
        public boolean isLoggable(Level level) {
            return level == Level.WARNING || level == Level.ERROR;
        }

        @Override
        public void log(Level level, @Nullable ResourceBundle bundle, String message, @Nullable Throwable problem) {
            if (isLoggable(level)) {
                new NamedLogger(getName).warn(message, problem);
            }
        }

        /** The values are left out, as any library's are from a server's log. */
        @Override
        public void log(Level level, @Nullable ResourceBundle bundle, String pattern, Object @Nullable ... values) {
            log(level, bundle, pattern, (Throwable) null);
        }
    }
}
