package dev.belljar.sandbox;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The JSON payloads of {@link Frame}s. Those that come from a guest check their own fields. */
final class Messages {
    record Setup(
            List<String> duties,
            List<String> hostNamespaces,
            List<Mount.Call> mounts,
            Map<String, Long> scratch,
            String workdir,
            String volume,
            long memory,
            int processes,
            String runtime,
            String language,
            boolean session,
            boolean lasting,
            boolean stdinIsFile,
            boolean orderedOutput,
            int exitToken,
            Tunnel.@Nullable Entrance tunnel) {
        static Setup of(Profile profile, Guest guest, String volume, int exitToken) {
            var limits = profile.limits();
            return new Setup(
                    guest.duties().stream()
                            .map(duty -> duty.name().toLowerCase(Locale.ROOT))
                            .toList(),
                    guest.hostNamespaces(),
                    Mount.of(limits).stream().map(Mount::call).toList(),
                    limits.scratch().stream()
                            .collect(Collectors.toMap(
                                    Limits.Scratch::path, each -> each.size().bytes())),
                    profile.workdir(),
                    volume,
                    limits.memory().bytes(),
                    limits.processes(),
                    profile.use() == Profile.Use.VOLUME ? "" : profile.runtime().entry(),
                    profile.language().wireName(),
                    profile.session(),
                    profile.use() == Profile.Use.LASTING,
                    limits.judged(),
                    // A shell command's result has both streams in one.
                    profile.language() == Language.BASH && profile.workdir().equals("/work"),
                    exitToken,
                    profile.tunnel().orElse(null));
        }
    }

    /** @param refusal why a file of the batch did not arrive */
    record Done(Ending.@Nullable Metered usage, @Nullable Failed refusal) {}

    record Start(
            long outputLimit,
            @Nullable Double backstopSeconds,
            @Nullable Cell cell) {}

    record Started(int pid) {}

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

    record Collected(boolean complete, boolean plain) {}

    record Listed(List<String> paths) {
        Listed {
            paths = List.copyOf(paths);
        }
    }

    record Failed(String reason, String message) {
        Failed {
            requireNonNull(reason);
            requireNonNull(message);
        }
    }

    private Messages() {}
}
