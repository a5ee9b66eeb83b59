package dev.belljar.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Mode;
import dev.belljar.core.Stat;
import dev.belljar.core.Text;
import dev.belljar.sandbox.Collector;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.Sandbox;
import dev.belljar.sandbox.StagedFile;
import dev.belljar.workspace.checkout.CommitHook;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;

/** Files that go from memory into one run, and those that are wanted back from it. No project has any of them. */
public final class CarriedFiles implements Workdir {
    private static final String IRREGULAR = "it is not a regular file";
    private static final int DEPTH = 128;
    private static final int ENTRIES = 100_000;

    /** Files that are not wanted travel too, and are dropped. */
    private static final ByteSize MOST_READ = ByteSize.mebibytes(1024);

    private final Map<String, byte[]> given;
    private final Set<String> executable;
    private final List<String> wanted;
    private final ByteSize room;
    private final Map<String, byte[]> found = new HashMap<>();
    private final List<String> notes = new ArrayList<>();

    /** Paths must have been checked. The room is for all wanted files together. */
    public CarriedFiles(Map<String, byte[]> given, Set<String> executable, List<String> wanted, ByteSize room) {
        this.given = given;
        this.executable = executable;
        this.wanted = wanted.stream().distinct().toList();
        this.room = room;
    }

    /** Texts by their checked paths. One that begins with "#!" is executable. */
    public static CarriedFiles of(Map<String, String> texts) {
        var given = new HashMap<String, byte[]>();
        texts.forEach((path, text) -> given.put(path, text.getBytes(UTF_8)));
        var scripts = texts.keySet().stream()
                .filter(path -> texts.getOrDefault(path, "").startsWith("#!"));
        return new CarriedFiles(given, scripts.collect(Collectors.toSet()), List.of(), new ByteSize(0));
    }

    @Override
    public boolean isUnused() {
        return given.isEmpty() && wanted.isEmpty();
    }

    /** The wanted files that were there after the run. */
    public Map<String, byte[]> found() {
        return found;
    }

    /** Why a file that may have been there was not brought back. */
    public List<String> notes() {
        return notes;
    }

    @Override
    public void stage(Sandbox sandbox, LongConsumer needing) throws IOException {
        for (var file : given.entrySet()) {
            String path = file.getKey();
            var mode = executable.contains(path) ? Mode.EXECUTABLE : Mode.FILE;
            var staged = new StagedFile(path, file.getValue().length, mode, Instant.now(), Optional.empty());
            var _ = sandbox.stage(staged, new ByteArrayInputStream(file.getValue()));
        }
    }

    @Override
    public ProjectResult commit(
            Sandbox sandbox, RunResult run, ConflictRetries.Turn turn, CommitHook<ProjectResult> hook)
            throws IOException {
        return fetch(sandbox, run);
    }

    private ProjectResult fetch(Sandbox sandbox, RunResult run) throws IOException {
        if (!wanted.isEmpty()) {
            var picker = new Picker();
            if (sandbox.collect(new Collector.Caps(DEPTH, ENTRIES, room.bytes(), MOST_READ.bytes(), ENTRIES), picker)) {
                picker.keepUnchanged();
            } else {
                notes.add("The run left over " + ENTRIES + " files, so some that were wanted may be missing.");
            }
        }
        return ProjectResult.of(run);
    }

    @Override
    public ProjectResult abandon(Sandbox sandbox, RunResult run, CommitHook<ProjectResult> hook) {
        try {
            return run.endedBy() == EndedBy.CANCEL ? ProjectResult.of(run) : fetch(sandbox, run);
        } catch (IOException e) {
            found.clear();
            notes.add("The sandbox ended with the program, so no file could be fetched.");
            return ProjectResult.of(run);
        }
    }

    private final class Picker implements Collector {
        private final Set<String> unreported = new HashSet<>(wanted);
        private long left = room.bytes();

        @Override
        public void changed(Stat file, InputStream content) throws IOException {
            String path = file.path();
            if (unreported.remove(path)) {
                keep(path, content.readNBytes(Math.toIntExact(left + 1)));
            }
        }

        @Override
        public void described(Stat entry) {
            if (entry.kind() != Stat.Kind.FILE && unreported.remove(entry.path())) {
                leaveOut(entry.path(), IRREGULAR);
            }
        }

        @Override
        public void removed(String path) {
            unreported.remove(path);
        }

        @Override
        public void skipped(String path, Skip reason) {
            if (unreported.remove(path)) {
                leaveOut(path, reason == Skip.SPECIAL ? IRREGULAR : overTheLimit());
            }
        }

        void keepUnchanged() {
            wanted.stream()
                    .filter(unreported::contains)
                    .forEach(path -> Optional.ofNullable(given.get(path)).ifPresent(content -> keep(path, content)));
        }

        private void keep(String path, byte[] content) {
            if (content.length > left) {
                leaveOut(path, overTheLimit());
            } else {
                left -= content.length;
                found.put(path, content);
            }
        }

        private String overTheLimit() {
            return "it is beyond the limit of " + room + " for a run's files";
        }

        private void leaveOut(String path, String reason) {
            notes.add("The file " + Text.quote(path) + " was not fetched: " + reason + ".");
        }
    }
}
