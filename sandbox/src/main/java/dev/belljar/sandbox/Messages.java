package dev.belljar.sandbox;

import static java.util.Objects.requireNonNull;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Mode;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The JSON payloads of {@link Frame}s. Those that come from a guest check their own fields. */
final class Messages {
    record Setup(
            List<String> duties,
            List<String> hostNamespaces,
            List<Scratch> scratch,
            String workdir,
            long memory,
            int processes,
            boolean stdinIsFile,
            Map<String, String> filters) {
        static Setup of(Profile profile, Guest guest) {
            var limits = profile.limits();
            return new Setup(
                    guest.duties().stream()
                            .map(duty -> duty.name().toLowerCase(Locale.ROOT))
                            .toList(),
                    guest.hostNamespaces(),
                    limits.scratch().stream()
                            .map(each -> new Scratch(each.path(), each.size().bytes(), each.inodes()))
                            .toList(),
                    profile.workdir(),
                    limits.memory().bytes(),
                    limits.processes(),
                    limits.judged(),
                    SeccompFilter.BY_MACHINE);
        }
    }

    record Scratch(String path, long size, long inodes) {}

    record Prepare(String language, boolean session) {}

    /** @param refusal why a file of the batch did not arrive */
    record Ready(@Nullable Metered usage, @Nullable Failed refusal) {}

    record Start(
            long outputLimit, boolean moreStdin, @Nullable Double backstopSeconds) {}

    record Exited(
            int status,
            int signal,
            @Nullable Leftovers leftovers,
            @Nullable Metered usage) {
        Exited {
            require(status >= 0 && status <= 255 && signal >= 0 && signal < 128 && (status == 0 || signal == 0));
        }
    }

    record CellStart(
            String action,
            boolean restricted,
            long outputLimit,
            @Nullable Double backstopSeconds) {}

    /** @param exit how the interpreter ended, unless it answered or was ended by UNDO */
    record CellEnded(
            CellOutcome.State state,
            @Nullable Exited exit,
            List<String> warnings,
            @Nullable Leftovers leftovers,
            @Nullable Metered before,
            @Nullable Metered usage) {
        CellEnded {
            requireNonNull(state);
            warnings = List.copyOf(warnings);
        }
    }

    record Metered(@Nullable Long cpuNanos, @Nullable Long peakMemoryBytes, long memoryKills) {
        Metered {
            require((cpuNanos == null || cpuNanos >= 0) && memoryKills >= 0);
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

    record PathMode(String path, Mode mode) {
        PathMode {
            requireNonNull(path);
            requireNonNull(mode);
        }
    }

    record ModeChanged(String path, Mode mode, boolean replaced) {
        ModeChanged {
            requireNonNull(path);
            requireNonNull(mode);
        }
    }

    record Changed(String path, long size, Mode mode, boolean replaced) {
        Changed {
            requireNonNull(mode);
            requireNonNull(path);
        }
    }

    record Removed(String path) {
        Removed {
            requireNonNull(path);
        }
    }

    record Skipped(String path, Collector.Skip reason) {
        Skipped {
            requireNonNull(path);
            requireNonNull(reason);
        }
    }

    record Collected(boolean complete) {}

    record Failed(String reason, String message) {
        Failed {
            requireNonNull(reason);
            requireNonNull(message);
        }
    }

    private Messages() {}

    private static void require(boolean holds) {
        if (!holds) {
            throw new IllegalArgumentException("a field is out of range");
        }
    }
}
