package dev.belljar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Json;
import dev.belljar.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class BatchCommandTest {
    private Cli cli;

    @BeforeEach
    void open() throws IOException {
        cli = new Cli();
    }

    @AfterEach
    void close() throws IOException {
        cli.close();
    }

    @Test
    void afterAKillTheSameCommandGoesOnAndPrintsEveryResultOnce() throws Exception {
        var jobs = write("true", "true", "sleep 60");
        var process = cli.command("batch", jobs.toString(), "--jobs", "1").start();
        List<String> seen;
        try {
            seen = process.inputReader().lines().limit(2).toList();
        } finally {
            process.destroyForcibly().waitFor();
        }
        write("true", "false", "true");
        var resumed = cli.run("batch", jobs.toString());
        assertThat(resumed.exitCode()).isZero();
        // A result has its run's id, so an equal one was not graded again.
        assertThat(resumed.stdout().lines())
                .hasSize(3)
                .contains(seen.getFirst())
                .doesNotContain(seen.getLast());
        assertThat(resumed.stderr()).contains("has changed", "3/3 jobs", "2 passed, 1 runtime_error");
        assertThat(cli.data().resolve("batches")).isEmptyDirectory();
    }

    @Test
    void aJournalServesOnlyTheSameLimitsAndTheSameKindOfResult() throws IOException {
        var jobs = write("true");
        var settings = Settings.defaults().with(Options.DATA, cli.data().toString());
        assertThat(Journals.of(settings, jobs, false))
                .isEqualTo(Journals.of(settings.with(Options.CONCURRENCY, "1"), jobs, false))
                .isNotEqualTo(Journals.of(settings, jobs, true))
                .isNotEqualTo(Journals.of(settings.with(Options.IMAGE, "other"), jobs, false))
                .isNotEqualTo(Journals.of(settings.with(Options.MEMORY, "77MiB"), jobs, false));
    }

    @Test
    void anOutputFileIsContinuedAndNeverClearedUnasked() throws Exception {
        String jobs = write("true", "sleep 60").toString();
        var output = cli.scratch().resolve("results.jsonl");
        var process = cli.command("batch", jobs, "-o", output.toString()).start();
        try {
            while (process.isAlive() && !(Files.exists(output) && Files.size(output) > 0)) {
                Thread.sleep(20);
            }
            process.toHandle().destroy();
            assertThat(process.waitFor()).isEqualTo(130);
        } finally {
            process.destroyForcibly();
        }
        var first = Files.readAllLines(output);
        assertThat(first).hasSize(1);

        Files.writeString(output, first.getFirst() + "\n{\"id\":1,\"li");
        Files.writeString(write("true", "true"), "nonsense", StandardOpenOption.APPEND);
        var resumed = cli.run("batch", jobs, "-o", output.toString());
        assertThat(resumed.exitCode()).isEqualTo(1);
        assertThat(resumed.stderr()).contains("Line 3: ", "2 passed, 1 bad line");
        var all = Files.readAllLines(output);
        assertThat(all).startsWith(first.getFirst());
        assertThat(all)
                .map(line -> Json.parse(line.getBytes(UTF_8), "A result")
                        .path("line")
                        .asInt())
                .containsExactlyInAnyOrder(1, 2, 3);

        write("false");
        var refused = cli.run("batch", jobs, "-o", output.toString());
        assertThat(refused.exitCode()).isEqualTo(125);
        assertThat(refused.stderr()).contains("has changed", "--restart");
        assertThat(Files.readAllLines(output)).isEqualTo(all);
    }

    private Path write(String... scripts) throws IOException {
        var lines = IntStream.range(0, scripts.length)
                .mapToObj(id -> Json.object()
                        .put("id", id)
                        .put("language", "sh")
                        .put("code", scripts[id])
                        .toString());
        return Files.write(cli.scratch().resolve("jobs.jsonl"), lines.toList());
    }
}
