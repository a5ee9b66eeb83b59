package dev.belljar.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.config.Options;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two accounts in 400 MiB. */
class MemoryPressureTest {
    private static final Caller HOG = new Caller("hog", Optional.empty());

    private Jar jar;
    private Notebook quiet;

    @BeforeEach
    void open(@TempDir Path data) {
        jar = new Jar(Jar.Kind.FORKED
                .settings()
                .with(Options.DATA, data.toString())
                .with(Options.CONFIRM, "off")
                .with(Options.TOTAL_MEMORY, "400MiB")
                .with(Options.CONCURRENCY, "8"));
        quiet = new Notebook(jar, new Caller("quiet", Optional.empty()), "quiet");
        quiet.full(fill("y", 80));
    }

    @AfterEach
    void close() {
        jar.close();
    }

    @Test
    void runsOnALargeProjectTakeTurnsAndEndNobodysSession() {
        assertThat(execute("for i in 1 2; do head -c 40M /dev/zero > b$i; done"))
                .isZero();
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var runs = IntStream.range(0, 6)
                    .mapToObj(_ -> threads.submit(() -> execute("cat b1 b2 > /dev/null; sleep 0.3")))
                    .toList();
            assertThat(runs).allSatisfy(run -> assertThat(run.get()).isZero());
        }
        assertThat(quiet.eval("len(y) >> 20")).isEqualTo("80");
    }

    @Test
    void aRunThatFillsTheMemoryWithFilesIsStoppedAndCommitsNothing() {
        assertBusy(
                () -> execute("for i in $(seq 100); do head -c 5M /dev/zero > f$i; sleep 0.02; done"), "was stopped");
        assertThat(execute("test ! -e f1")).isZero();
        assertThat(quiet.eval("len(y) >> 20")).isEqualTo("80");
    }

    @Test
    void aSessionsCallThatRunsOutIsRetryableAndKeepsTheEarlierState() {
        var hog = new Notebook(jar, HOG, "hog");
        hog.full("x = 1");
        assertBusy(() -> hog.run("x = 2; " + fill("z", 500)), "--total-memory");
        assertThat(hog.eval("x")).isEqualTo("1");
        assertThat(quiet.eval("len(y) >> 20")).isEqualTo("80");
    }

    @Test
    void idleSessionsPastTheirShareStopOnlyTheirOwnAccountAndGiveWayWithTheReason() {
        var hog = new Notebook(jar, HOG, "hog");
        hog.full(fill("z", 230));
        assertBusy(() -> execute("true"), "its share of --total-memory");
        assertThat(hog.eval("len(z) >> 20")).isEqualTo("230");

        quiet.eval("import time\nmore = []\nfor _ in range(25): more.append(b'x' * (4 << 20)); time.sleep(0.04)");
        var after = hog.run("1");
        assertThat(after.state()).isEqualTo(State.LOST);
        assertThat(Notebook.warnings(after)).contains("--total-memory ran short");
    }

    private int execute(String code) {
        var arguments = Json.MAPPER.valueToTree(Map.of("language", "bash", "code", code));
        var reply = jar.engine().tools().call(ToolNames.CODE_EXECUTE, arguments, ToolCall.by(HOG));
        return reply.toJson().required("exit_code").asInt();
    }

    private static String fill(String name, int mebibytes) {
        return name + " = b'x' * (" + mebibytes + " << 20)";
    }

    private static void assertBusy(ThrowingCallable call, String words) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        BelljarException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.BUSY))
                .hasMessageContaining(words);
    }
}
