package dev.belljar.sandbox.docker;

import static dev.belljar.sandbox.docker.TestEngine.HOST;
import static dev.belljar.sandbox.docker.TestEngine.IMAGE;
import static dev.belljar.sandbox.docker.TestEngine.containers;
import static dev.belljar.sandbox.docker.TestEngine.derive;
import static dev.belljar.sandbox.docker.TestEngine.open;
import static dev.belljar.sandbox.docker.TestEngine.refusal;
import static dev.belljar.sandbox.docker.TestEngine.run;
import static dev.belljar.sandbox.docker.TestEngine.start;
import static dev.belljar.sandbox.docker.TestEngine.withRuntime;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.runtime.CellOutcome;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.Cell;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.Sandbox;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("docker")
class DockerGvisorTest {
    private static Backend backend;

    @BeforeAll
    static void openOnGvisor() {
        backend = open(withRuntime(HOST, "runsc", IMAGE));
    }

    @AfterAll
    static void nothingIsLeft() throws Exception {
        backend.close();
        assertThat(containers()).isEmpty();
    }

    @Test
    void codeRunsOnGvisorsKernelAndNotTheHosts() throws Exception {
        var ran = run(backend, Language.BASH, "uname -r");
        assertThat(ran.outcome().exitCode()).isZero();
        assertThat(ran.output().strip()).matches("\\d+\\.\\d+.*").isNotEqualTo(System.getProperty("os.version"));
    }

    @Test
    void nodeRuns() throws Exception {
        assertThat(run(backend, Language.NODE, "console.log(process.getuid())").output())
                .isEqualTo("65534\n");
    }

    @Test
    void timeoutKeepsWhatWasPrinted() throws Exception {
        try (var sandbox = start(backend, Language.PYTHON)) {
            var ran = run(sandbox, "print('begun')\nwhile True: pass", "", Duration.ofSeconds(2));
            assertThat(ran.outcome().endedBy()).isEqualTo(EndedBy.TIMEOUT);
            assertThat(ran.output()).isEqualTo("begun\n");
        }
    }

    @Test
    void memoryDeathThatTakesTheSupervisorIsStillAMemoryDeath() throws Exception {
        var ran = run(backend, Language.PYTHON, "kept = [b'x' * (1 << 20) for _ in range(600)]");
        assertThat(ran.outcome().endedBy()).isEqualTo(EndedBy.MEMORY);
        assertThat(ran.outcome().exitCode()).isEqualTo(137);
    }

    @Test
    void aSessionIsRolledBackAfterATimeoutAndLostWithItsMemory() throws Exception {
        try (var session = Sandbox.start(
                backend, Runtimes.session(Runtimes.program(Language.PYTHON, TestEngine.LIMITS, "/tmp")))) {
            call(session, "x = [1]; reader = open('/etc/passwd', 'rb', 0); reader.read(2)", 60);
            assertThat(call(session, "x.append(reader.read())\nwhile True: pass", 1)
                            .state())
                    .isEqualTo(Cell.State.ROLLED_BACK);
            assertThat(call(session, "x, reader.read(2)", 60)
                            .reply()
                            .orElseThrow()
                            .result())
                    .isEqualTo("([1], b'ot')");
            var hog = call(session, "kept = [b'x' * (1 << 20) for _ in range(600)]", 60);
            assertThat(hog.state()).isEqualTo(Cell.State.LOST);
            assertThat(hog.outcome().endedBy()).isEqualTo(EndedBy.MEMORY);
        }
    }

    private static CellOutcome call(Sandbox session, String code, int seconds) throws IOException {
        var cell = new Cell(Cell.Action.RUN, false).of(code, Duration.ofSeconds(seconds), ByteSize.mebibytes(1));
        return CellOutcome.run(session, cell, OutputListener.NONE, new Cancellation());
    }

    @Test
    void imageWithoutPythonIsToldFromAMissingRuntime() throws Exception {
        String image = derive("ENV PATH=/nowhere");
        refusal(Reason.INTERPRETER_MISSING, () -> open(withRuntime(HOST, "runsc", image)));
    }
}
