package dev.belljar.sandbox;

import dev.belljar.core.ByteSize;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How a process or a cell ended, by the word of a supervisor or of the kernel.
 *
 * @param exit null for a cell whose interpreter answered
 * @param before the sandbox's counters as a cell began, where the supervisor reads them
 * @param state null but for a cell
 */
public record Ending(
        @Nullable Exit exit,
        @Nullable Leftovers leftovers,
        @Nullable Metered before,
        @Nullable Metered usage,
        Cell.@Nullable State state,
        @Nullable List<String> warnings) {
    public record Exit(int status, int signal) {
        static final Exit KILLED = new Exit(0, 9);

        public Exit {
            if (status < 0 || status > 255 || signal < 0 || signal > 127 || (status != 0 && signal != 0)) {
                throw new IllegalArgumentException("an exit is out of range");
            }
        }

        public int code() {
            return signal == 0 ? status : 128 + signal;
        }
    }

    public record Metered(@Nullable Long cpuNanos, @Nullable Long peakMemoryBytes, long memoryKills) {
        public Metered {
            if ((cpuNanos != null && cpuNanos < 0) || memoryKills < 0) {
                throw new IllegalArgumentException("a counter is negative");
            }
        }

        Usage toUsage() {
            return new Usage(
                    Optional.ofNullable(cpuNanos).map(Duration::ofNanos),
                    Optional.ofNullable(peakMemoryBytes)
                            .filter(bytes -> bytes >= 0)
                            .map(ByteSize::new),
                    memoryKills);
        }
    }

    public Ending {
        warnings = warnings == null ? null : List.copyOf(warnings);
    }

    public static Ending of(Exit exit, Leftovers leftovers) {
        return new Ending(exit, leftovers, null, null, null, null);
    }

    Exit requireExit() throws IOException {
        if (exit == null) {
            throw new IOException("it reported an end with no exit");
        }
        return exit;
    }
}
