package dev.belljar.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.Belljar;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Mode;
import dev.belljar.core.Progress;
import dev.belljar.core.Sha256;
import dev.belljar.core.Stat;
import dev.belljar.record.RunContent;
import dev.belljar.record.RunEntry;
import dev.belljar.record.RunSummary;
import dev.belljar.testing.Storage;
import dev.belljar.workspace.checkout.Checkout;
import dev.belljar.workspace.checkout.WorkingCopy;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.PathSelection;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.ChangedFile;
import dev.belljar.workspace.versions.FileEntry;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ThrowableAssert;

/** A real store with one project open, and runs played by hand so that a test can act in the middle of one. */
public final class Desk implements AutoCloseable {
    public final Belljar engine;
    public final Project project;

    public Desk(Settings settings) {
        this(settings, Projects.DEFAULT);
    }

    public Desk(Settings settings, String name) {
        engine = Belljar.open(settings, Progress.SILENT);
        project = engine.projects().open(Caller.LOCAL, name);
    }

    public static Settings stored(Path data) {
        return Storage.settings(data);
    }

    public static Settings folder(Path data, Path folder) {
        return stored(data).with(Options.PROJECT, folder.toString());
    }

    public static ProjectPath at(String path) {
        return ProjectPath.parse(path);
    }

    public static InputStream stream(String text) {
        return new ByteArrayInputStream(text.getBytes(UTF_8));
    }

    public static void assertRefused(ThrowableAssert.ThrowingCallable call, ErrorCode code, String... words) {
        assertThatThrownBy(call).isInstanceOfSatisfying(BelljarException.class, refusal -> {
            Assertions.assertThat(refusal.code()).as(refusal.getMessage()).isEqualTo(code);
            for (String word : words) {
                Assertions.assertThat(refusal.getMessage()).contains(word);
            }
        });
    }

    public WriteResult write(String path, String text) throws IOException {
        return project.write(at(path), stream(text));
    }

    public String read(String path) throws IOException {
        return read(path, Optional.empty());
    }

    public String read(String path, Optional<Integer> version) throws IOException {
        try (var file = project.open(at(path), version)) {
            return new String(Channels.newInputStream(file.content()).readAllBytes(), UTF_8);
        }
    }

    /** Each version's text, with "-" for a deletion. */
    public List<String> history(String path) throws IOException {
        var texts = new ArrayList<String>();
        for (var version : project.versions(at(path), Optional.empty()).items()) {
            texts.add(version.deleted() ? "-" : read(path, Optional.of(version.version())));
        }
        return texts;
    }

    public List<FileEntry> list(String under, boolean includeDeleted) {
        var all = new ArrayList<FileEntry>();
        var cursor = Optional.<String>empty();
        do {
            var page = project.list(ProjectPath.parseFolder(under), cursor, includeDeleted);
            all.addAll(page.items());
            cursor = page.next();
        } while (cursor.isPresent());
        return all;
    }

    public List<String> paths() {
        return list("", false).stream().map(FileEntry::path).toList();
    }

    /** Mirrors the entries, or the whole project if there are none. */
    public Run begin(String... inputs) throws IOException {
        return begin(
                WorkingCopy.forOneRun(), inputs.length == 0 ? PathSelection.ALL : PathSelection.of(List.of(inputs)));
    }

    public Run begin(WorkingCopy copy, PathSelection inputs) throws IOException {
        var run = new Run(project.checkout(copy));
        try {
            run.checkout.mirror(inputs, run);
            return run;
        } catch (RuntimeException e) {
            run.checkout.close();
            throw e;
        }
    }

    public class Run implements WorkingCopy.Stager {
        final List<String> unstaged = new ArrayList<>();
        public final String id = "run_" + UUID.randomUUID();
        public final Map<String, String> given = new TreeMap<>();
        public final Map<String, String> modes = new TreeMap<>();
        final Map<String, String> links = new TreeMap<>();
        final Map<String, Long> times = new TreeMap<>();
        final Set<String> folders = new TreeSet<>();
        final Checkout checkout;
        List<ChangedFile> files = List.of();
        String code = "";

        public Run(Checkout checkout) {
            this.checkout = checkout;
        }

        public Run write(String path, String text) throws IOException {
            describeFolders(at(path).parent());
            var mode = new Mode(Integer.parseInt(modes.getOrDefault(path, "644"), 8));
            checkout.changed(new Stat(path, Stat.Kind.FILE, mode, Node.now(), text.length(), "", false), stream(text));
            return this;
        }

        Run chmod(String path, int bits) {
            checkout.described(new Stat(path, Stat.Kind.FILE, new Mode(bits), times.get(path), 0, "", false));
            return this;
        }

        private void describeFolders(ProjectPath folder) {
            if (!folder.equals(ProjectPath.ROOT) && folders.add(folder.toString())) {
                describeFolders(folder.parent());
                checkout.described(new Stat(folder.toString(), Stat.Kind.FOLDER, Mode.FOLDER, Node.now(), 0, "", true));
            }
        }

        @Override
        public void stage(Stat entry) {
            switch (entry.kind()) {
                case FOLDER -> folders.add(entry.path());
                case LINK -> links.put(entry.path(), entry.target());
                case FILE -> modes.put(entry.path(), entry.mode().toString());
            }
        }

        public Run commit() {
            try (checkout) {
                var written = new AtomicBoolean();
                files = checkout.commit(id, () -> false, (handle, _) -> {
                    var _ = engine.runs().write(handle, entry(), Optional.empty());
                    written.set(true);
                });
                if (!written.get()) {
                    var _ = engine.runs().writeSoon(entry());
                }
            }
            return this;
        }

        private RunEntry entry() {
            var now = Instant.now().truncatedTo(ChronoUnit.MICROS);
            return new RunEntry(
                    new RunSummary(
                            id,
                            now.toString(),
                            "local",
                            null,
                            "code_execute",
                            "bash",
                            project.name(),
                            0,
                            "exit",
                            1,
                            null,
                            null,
                            "host",
                            "native",
                            0,
                            false),
                    new RunContent(code, "", "", null, false, false, false, null, List.of(), List.of(), false, null),
                    Optional.of(project),
                    Optional.of(now),
                    now);
        }

        List<String> paths() {
            return files.stream().map(ChangedFile::path).toList();
        }

        public List<String> warnings() {
            return checkout.warnings().sentences();
        }

        Run remove(String... paths) {
            List.of(paths).forEach(checkout::removed);
            return this;
        }

        @Override
        public void unstage(String path) {
            unstaged.add(path);
        }

        @Override
        public String stage(
                String path, long size, Mode mode, Instant modified, Optional<String> sha256, InputStream content)
                throws IOException {
            String text = new String(content.readAllBytes(), UTF_8);
            given.put(path, text);
            modes.put(path, mode.toString());
            times.put(path, Instant.EPOCH.until(modified, ChronoUnit.NANOS));
            return sha256.orElse(Sha256.of(text));
        }
    }

    @Override
    public void close() {
        engine.close();
    }
}
