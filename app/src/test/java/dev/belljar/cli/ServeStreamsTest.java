package dev.belljar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Cli;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code serve} with a terminal, and with a pipe that nobody reads. */
@Tag("long")
class ServeStreamsTest {
    /** Runs a command on a terminal, types Ctrl-C once it listens, and prints what it showed. */
    private static final String ON_A_TERMINAL = """
            import os, pty, signal, sys
            pid, terminal = pty.fork()
            if pid == 0:
                signal.signal(signal.SIGINT, signal.SIG_DFL)
                os.execv(sys.argv[1], sys.argv[1:])
            shown = b""
            while b"listening on" not in shown:
                shown += os.read(terminal, 4096)
            os.write(terminal, b"\\x03")
            while b"has stopped" not in shown:
                shown += os.read(terminal, 4096)
            print(shown.decode())
            sys.exit(os.waitpid(pid, 0)[1] != 0)
            """;

    @Test
    void aTerminalIsShownTheAdminKeyAndTextAndCtrlCStopsAnIdleServerAtOnce() throws Exception {
        try (var cli = new Cli()) {
            var command = cli.command("serve", "--port=0", "--backend=docker", "--drain-timeout=10m");
            command.command().addAll(0, List.of("python3", "-c", ON_A_TERMINAL));
            var shown = cli.scratch().resolve("shown");
            var process = command.redirectErrorStream(true)
                    .redirectOutput(shown.toFile())
                    .start();
            try {
                assertThat(process.waitFor(1, TimeUnit.MINUTES)).isTrue();
            } finally {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
            }
            assertThat(process.exitValue()).as(Files.readString(shown)).isZero();
            assertThat(Files.readString(shown))
                    .containsPattern("(?m)^belljar_\\w+$")
                    .contains("INFO listening on http://127.0.0.1:", "INFO Belljar has stopped cancelled=0");
            assertThat(cli.data().resolve("first-admin-key")).doesNotExist();
        }
    }

    @Test
    void aStderrThatNobodyReadsStallsNeitherCallsNorTheStop() throws Exception {
        try (var cli = new Cli();
                var client = HttpClient.newBuilder()
                        .version(HttpClient.Version.HTTP_1_1)
                        .proxy(HttpClient.Builder.NO_PROXY)
                        .build()) {
            var process = cli.command("serve", "--port=0", "--backend=docker", "--log-level=debug")
                    .start();
            try {
                String url = process.errorReader()
                        .lines()
                        .filter(line -> line.contains("listening on"))
                        .findFirst()
                        .orElseThrow()
                        .replaceAll(".*(http://[\\d.:]+).*", "$1");
                var request =
                        HttpRequest.newBuilder(URI.create(url + "/v1/tools")).timeout(Duration.ofSeconds(20));
                // Their lines would fill a pipe three times.
                for (int count = 0; count < 600; count++) {
                    assertThat(client.send(request.build(), BodyHandlers.discarding())
                                    .statusCode())
                            .isEqualTo(401);
                }
                // Process.destroy would close the pipe.
                process.toHandle().destroy();
                assertThat(process.waitFor(20, TimeUnit.SECONDS)).isTrue();
                assertThat(process.exitValue()).isZero();
            } finally {
                process.destroyForcibly().waitFor();
            }
        }
    }
}
