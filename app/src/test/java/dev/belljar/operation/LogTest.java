package dev.belljar.operation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

class LogTest {
    private final ByteArrayOutputStream written = new ByteArrayOutputStream();

    @AfterEach
    void giveSlf4jBack() {
        NamedLogger.sendTo(null);
    }

    @Test
    void aReaderWhoStallsCostsLinesWhichAreCounted() throws Exception {
        var reads = new CompletableFuture<Void>();
        var log = Log.open(
                new OutputStream() {
                    @Override
                    public void write(int one) {
                        reads.join();
                        written.write(one);
                    }
                },
                Level.INFO,
                true);
        for (int count = 0; count < 2000; count++) {
            log.entry(Level.INFO, "note", "x".repeat(1000)).write();
        }
        reads.complete(null);
        while (!written.toString(UTF_8).endsWith("\"lines\":" + log.dropped() + "}\n")) {
            log.flush();
        }
        assertThat(written.size()).isBetween(LineQueue.MAX_BYTES - 2000, LineQueue.MAX_BYTES + 200);
        assertThat(lines().size() - 1 + log.dropped()).isEqualTo(2000);
    }

    @Test
    void aClosedStderrDropsLines() throws Exception {
        var closed = OutputStream.nullOutputStream();
        closed.close();
        var log = Log.open(closed, Level.INFO, true);
        log.entry(Level.INFO, "note", "one").write();
        log.entry(Level.INFO, "note", "two").write();
        log.flush();
        assertThat(log.dropped()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void noTextCanForgeALineOrSteerATerminal(boolean json) throws Exception {
        String hostile = "a\nb\r\u001b[2J\u009b\u2028\u202e\" level=error \\";
        var log = Log.open(written, Level.INFO, json);
        log.entry(Level.WARN, "note", hostile).with("field", hostile).write();
        log.flush();
        assertThat(written.toString(UTF_8)).matches("[ -~]+\n");
        if (json) {
            assertThat(lines().getFirst().path("field").asText()).isEqualTo(hostile);
        }
    }

    @Test
    void theTextFormHasTheSameFieldsAndObeysTheLevel() throws Exception {
        var log = Log.open(written, Level.WARN, false);
        log.entry(Level.INFO, "run", "left out").write();
        log.entry(Level.INFO, "listening", "kept")
                .with("word", "one")
                .with("words", "two words")
                .with("count", 3)
                .with("absent", null)
                .writeAtAnyLevel();
        log.flush();
        assertThat(written.toString(UTF_8)).matches("\\S+Z INFO kept word=one words=\"two words\" count=3\n");
    }

    @Test
    void failuresAndLibrariesAreLoggedWithoutWhatTheyQuote() throws Exception {
        var log = Log.open(written, Level.DEBUG, true);
        NamedLogger.sendTo(log);
        var problem = new IllegalStateException("SECRET", new IOException("SECRET: No space left on device"));
        problem.addSuppressed(new IOException("SECRET"));
        var library = LoggerFactory.getLogger("org.eclipse.jetty.Example");
        library.debug("SECRET");
        library.info("SECRET");
        library.warn("failed {} with {}", "SECRET", 500, problem);
        library.warn("at /v1/SECRET?SECRET", problem);
        LoggerFactory.getLogger("dev.belljar.Example").debug("{} of {}", problem, "ours");
        log.flush();
        assertThat(written.toString(UTF_8)).doesNotContain("SECRET");
        assertThat(lines())
                .extracting(line -> line.path("message").asText())
                .containsExactly(
                        "failed [withheld] with 500", "at [withheld]", "java.lang.IllegalStateException of ours");
        assertThat(lines().getFirst().path("error").toString())
                .contains("caused by java.io.IOException: No space left on device", "at dev.belljar.operation.LogTest");
    }

    private List<JsonNode> lines() {
        return written.toString(UTF_8)
                .lines()
                .map(line -> Json.parse(line.getBytes(UTF_8), "A line"))
                .toList();
    }
}
