package dev.belljar.cli.batch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Json;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Commands;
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
    void aJournalServesOnlyTheSameKindOfResult() throws IOException {
        var jobs = write("true");
        var settings = Settings.defaults().with(Options.DATA, cli.data().toString());
        assertThat(Journals.of(settings, jobs, false)).isNotEqualTo(Journals.of(settings, jobs, true));
    }

    @Test
    void aJournalKeepsNoVerdictMadeUnderOtherLimits() throws Exception {
        String jobs = write("head -c 2000000 /dev/zero > large", "sleep 60").toString();
        var process = cli.command("batch", jobs, "--tmp-size=1MiB").start();
        try {
            assertThat(process.inputReader().readLine()).contains("runtime_error");
        } finally {
            process.destroyForcibly().waitFor();
        }
        write("head -c 2000000 /dev/zero > large");
        assertThat(cli.run("batch", jobs).json().path("verdict").asText()).isEqualTo("passed");
    }

    @Test
    void anOutputFileKeepsNoVerdictOfOtherLimitsOrOfAnEarlierGraderAndLosesNone() throws Exception {
        String jobs = write("head -c 2000000 /dev/zero > large").toString();
        var output = Files.createDirectory(cli.scratch().resolve("out")).resolve("results.jsonl");
        cli.run("batch", jobs, "-o", output.toString(), "--tmp-size=1MiB");
        String first = Files.readString(output);
        assertThat(first).contains("runtime_error");
        assertThat(cli.run("batch", jobs, "-o", output.toString()).stderr()).contains("1 earlier result", ".old");
        assertThat(Files.readAllLines(output)).singleElement().asString().contains("passed");
        try (var copies = Files.newDirectoryStream(output.getParent(), "*.old")) {
            assertThat(copies.iterator().next()).hasContent(first);
        }

        Files.writeString(output, first.replaceFirst(",\"conditions_hash\":\"\\w+\"", ""));
        cli.run("batch", jobs, "-o", output.toString());
        assertThat(Files.readAllLines(output)).singleElement().asString().contains("passed");
    }

    @Test
    void anImageThatChangedUnderItsNameIsAnother() throws Exception {
        var venv = cli.scratch().resolve("venv");
        Commands.output(List.of("/usr/bin/python3", "-m", "venv", "--without-pip", venv.toString()));
        String[] command = {
            "batch",
            write("python3 -c 'import added'").toString(),
            "--output=" + cli.scratch().resolve("results.jsonl"),
            "--image=host",
            "--python=" + venv.resolve("bin/python")
        };
        assertThat(cli.run(command).stderr()).contains("1 runtime_error");
        try (var versions = Files.newDirectoryStream(venv.resolve("lib"))) {
            Files.writeString(versions.iterator().next().resolve("site-packages/added.py"), "");
        }
        assertThat(cli.run(command).stderr()).contains("1 passed");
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
