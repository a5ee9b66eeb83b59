package dev.belljar.grading;

import static dev.belljar.grading.Batches.grade;
import static dev.belljar.grading.Batches.job;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.config.Options;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.record.RunFilter;
import dev.belljar.testing.Jar;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Jobs with a limit of one second, several to each core. */
class CrowdingTest {
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    private static final String COMPUTES = "import time\nwhile time.process_time() < %s: pass";

    private Jar jar;

    @BeforeEach
    void open(@TempDir Path data) {
        open(Jar.Kind.FORKED, data);
    }

    private void open(Jar.Kind kind, Path data) {
        jar = new Jar(kind.settings()
                .with(Options.DATA, data.toString())
                .with(Options.CONCURRENCY, Integer.toString(6 * CORES)));
    }

    @AfterEach
    void close() {
        jar.close();
    }

    @Test
    void neighboursInTheSameBatchCauseNoTimeout() throws IOException {
        assertThat(verdicts(3 * CORES, COMPUTES.formatted(0.6))).containsOnly("passed");
    }

    @Test
    void norDoThoseInOtherBatches() throws Exception {
        var loop = job("loop", "python", "while True: pass").put("timeout_seconds", 120);
        var others = request();
        var crowd = new FutureTask<>(
                () -> grade(jar, others, Collections.nCopies(3 * CORES, loop).toArray()));
        Thread.startVirtualThread(crowd);
        try {
            assertThat(verdicts(1, COMPUTES.formatted(0.7))).containsOnly("passed");
        } finally {
            others.cancellation().cancel();
            crowd.get();
        }
    }

    @Test
    void moreTimeByTheClockPassesNoProgramThatIsTooSlowAlone() throws IOException {
        assertThat(verdicts(2 * CORES, COMPUTES.formatted(1.15))).containsOnly("timeout");
    }

    @Test
    void sleepCountsInFullBesideComputing() throws IOException {
        assertThat(verdicts(2 * CORES, COMPUTES.formatted(0.6) + "\ntime.sleep(0.6)"))
                .containsOnly("timeout");
    }

    @Test
    void childrenThatHaveExitedAreNotChargedTheirWait() throws IOException {
        String code = """
            import os, time
            for _ in range(10):
                if not os.fork():
                    while time.process_time() < 0.05: pass
                    os._exit(0)
                os.wait()""";
        assertThat(verdicts(3 * CORES, code)).containsOnly("passed");
    }

    @Test
    @Tag("docker")
    void soItIsUnderDocker(@TempDir Path data) throws IOException {
        jar.close();
        open(Jar.Kind.DOCKER, data);
        assertThat(verdicts(3 * CORES, COMPUTES.formatted(0.6))).containsOnly("passed");
        assertThat(verdicts(CORES, COMPUTES.formatted(0.6) + "\ntime.sleep(0.6)"))
                .containsOnly("timeout");
    }

    @Test
    void aProgramThatSleepsRunsOnce() throws IOException {
        assertThat(verdicts(3 * CORES, "import time; time.sleep(1.2)")).containsOnly("timeout");
        assertThat(jar.engine()
                        .runs()
                        .list(RunFilter.of(Caller.LOCAL), Optional.empty(), 1000)
                        .items())
                .hasSize(3 * CORES);
    }

    private List<String> verdicts(int count, String code) throws IOException {
        var job = job("job", "python", code).put("timeout_seconds", 1);
        List<JsonNode> results =
                grade(jar, request(), Collections.nCopies(count, job).toArray());
        assertThat(results).hasSize(count);
        return results.stream().map(result -> result.path("verdict").asText()).toList();
    }

    private static BatchRequest request() {
        return new BatchRequest(Caller.LOCAL, 3 * CORES, false, false, new Cancellation());
    }
}
