package dev.belljar.upkeep;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.Belljar;
import dev.belljar.attest.Evidence;
import dev.belljar.attest.Receipts;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Caller;
import dev.belljar.core.Progress;
import dev.belljar.core.Sha256;
import dev.belljar.store.Store;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.path.ProjectPath;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import org.jdbi.v3.core.Jdbi;

/** A data directory that is open only while a test uses it, and all that upkeep has said of it. */
final class Site implements Findings {
    static final Caller ANN = new Caller("acme", Optional.of("ann"));
    static final String UNREADABLE_RECORD =
            "INSERT INTO runs (id, account, user_id, project, ended_us, expires_at, size, summary, content)"
                    + " VALUES ('run_1', 'acme', '', '', 0, 0, 1, '{', '{')";

    final Path data;
    final List<String> damage = new ArrayList<>();
    final List<String> notes = new ArrayList<>();
    Settings settings;

    Site(Path data) {
        this.data = data;
        this.settings = Settings.defaults().with(Options.DATA, data.toString());
    }

    /** Two versions of a.txt, one of b.txt, and a receipt. */
    static Site filled(Path data) throws IOException {
        var site = new Site(data);
        try (var engine = site.open()) {
            write(engine, "a.txt", "one");
            write(engine, "a.txt", "two");
            write(engine, "b.txt", "bee");
        }
        site.attest();
        return site;
    }

    Belljar open() {
        return Belljar.open(settings, Progress.SILENT);
    }

    <T> T ask(Function<Belljar, T> question) {
        try (var engine = open()) {
            return question.apply(engine);
        }
    }

    static Project project(Belljar engine) {
        return engine.projects().open(ANN, "notes");
    }

    static void write(Belljar engine, String path, String text) throws IOException {
        project(engine).write(ProjectPath.parse(path), new ByteArrayInputStream(text.getBytes(UTF_8)));
    }

    void write(String path, String text) throws IOException {
        try (var engine = open()) {
            write(engine, path, text);
        }
    }

    String read(String path, int version) throws IOException {
        try (var engine = open();
                var file = project(engine).open(ProjectPath.parse(path), Optional.of(version))) {
            return new String(Channels.newInputStream(file.content()).readAllBytes(), UTF_8);
        }
    }

    /** Returns the id of the key that signed. */
    String attest() {
        String hash = Sha256.of("");
        var evidence = new Evidence(
                "run_" + UUID.randomUUID(),
                new Evidence.Request("iliad_code_sandbox", "bash", hash, hash, "/tmp", List.of(), Optional.empty()),
                new Evidence.Setting(
                        "host",
                        Optional.empty(),
                        "native",
                        new Evidence.Limits(Duration.ofSeconds(1), 1, 1, 1, 1, List.of())),
                new Evidence.Ending(
                        hash,
                        hash,
                        false,
                        false,
                        0,
                        false,
                        "exit",
                        Instant.EPOCH,
                        Instant.EPOCH,
                        0,
                        Optional.empty(),
                        Optional.empty()),
                List.of());
        try (var store = new Store(settings)) {
            var receipts = new Receipts(store, settings);
            return store.transaction(handle -> receipts.append(handle, ANN, evidence))
                    .signatures()
                    .getFirst()
                    .keyid();
        }
    }

    /** Runs statements as a fault or a stranger would, with no regard for foreign keys. */
    void tamper(String... statements) {
        Jdbi.create("jdbc:sqlite:" + data.resolve(DataDirectory.DATABASE))
                .useHandle(handle -> List.of(statements).forEach(handle::execute));
    }

    long number(String query) {
        try (var store = Store.asItIs(data)) {
            return store.read(handle -> handle.select(query).mapTo(Long.class).one());
        }
    }

    Path blob(String content) {
        return new DataDirectory(data).blob(Sha256.of(content));
    }

    Backup.Made backUp(Path file) {
        return Backup.write(settings, file, false, this);
    }

    Restore.Done restore(Path file, boolean mayReplace) {
        return Restore.run(settings, file, mayReplace, this);
    }

    /** The damage that this one check finds. */
    List<String> check() {
        damage.clear();
        var _ = Fsck.check(settings, this);
        return List.copyOf(damage);
    }

    String said() {
        return String.join("\n", notes);
    }

    /** Every name beneath a folder, with its mode and content. */
    static Map<String, String> picture(Path folder) throws IOException {
        var all = new TreeMap<String, String>();
        try (var paths = Files.walk(folder)) {
            for (var path : paths.toList()) {
                String content =
                        Files.isRegularFile(path) ? Sha256.of(HexFormat.of().formatHex(Files.readAllBytes(path))) : "";
                all.put(folder.relativize(path).toString(), mode(path) + content);
            }
        }
        return all;
    }

    static String mode(Path path) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
    }

    @Override
    public void damage(String sentences) {
        damage.add(sentences);
    }

    @Override
    public void note(String sentences) {
        notes.add(sentences);
    }
}
