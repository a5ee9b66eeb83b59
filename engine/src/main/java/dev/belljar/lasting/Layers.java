package dev.belljar.lasting;

import dev.belljar.core.Cancellation;
import dev.belljar.run.LiveSandbox;
import dev.belljar.sandbox.Alarm;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Mount;
import dev.belljar.sandbox.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** Takes all the files that a sandbox has changed, and gives them to others: see runtimes/belljar_lasting/archive.py. */
final class Layers {
    private static final Duration LIMIT = Duration.ofMinutes(5);

    /** Reads an archive to its end. */
    interface Reader {
        void read(InputStream archive) throws IOException;
    }

    private Layers() {}

    /** Nothing else runs in the sandbox meanwhile. A project's /work is left out, since the project has that. */
    static void save(LiveSandbox from, Reader reader) throws IOException {
        var folders = from.limits().scratch().stream()
                .map(Limits.Scratch::path)
                .filter(path -> !path.startsWith("/dev/") && !without(from).contains(path))
                .toList();
        var _ = from.whileFrozen(Helper.command("save", Map.of("folders", folders), Map.of(), "/"), process -> {
            try (var helper = new Helper(process, new Cancellation());
                    var _ = new Alarm(LIMIT, helper::close)) {
                var _ = helper.answer();
                reader.read(helper);
                return helper;
            }
        });
    }

    /** Into sandboxes in which nothing has run. */
    static void restore(InputStream archive, List<LiveSandbox> targets) throws IOException {
        var helpers = new CopyOnWriteArrayList<Helper>();
        try (var _ = new Alarm(LIMIT, () -> helpers.forEach(Helper::close))) {
            for (var target : targets) {
                var command = Helper.command("restore", Map.of("without", without(target)), Map.of(), "/");
                helpers.add(new Helper(target.spawn(command), new Cancellation()));
            }
            // From a virtual thread, each write would be handed to another.
            var _ = Threads.offCarrier(() -> copy(archive, helpers));
            for (var helper : helpers) {
                var _ = helper.finish();
            }
        } finally {
            helpers.forEach(Helper::close);
        }
    }

    private static long copy(InputStream archive, List<Helper> helpers) throws IOException {
        byte[] buffer = new byte[1 << 18];
        long total = 0;
        for (int count; (count = archive.read(buffer)) >= 0; total += count) {
            for (var helper : helpers) {
                helper.write(buffer, 0, count);
            }
        }
        return total;
    }

    private static List<String> without(LiveSandbox live) {
        return live.project().isPresent() ? List.of(Mount.WORK) : List.of();
    }
}
