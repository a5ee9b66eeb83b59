package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.belljar.core.Stat;
import dev.belljar.sandbox.OutputListener.Channel;
import dev.belljar.testing.Await;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** Several processes, terminals, connections and file operations in one sandbox at once. */
class ManyStreamsTest extends Rig {
    private static final int FLOOD = 30_000_000;

    private static final String ECHO_SERVER = """
        import socket
        with socket.create_server(('127.0.0.1', 8000)) as server:
            open('listening', 'w').close()
            connection = server.accept()[0]
            while data := connection.recv(1 << 16):
                connection.sendall(data)
            connection.sendall(b'!')
        """;

    @Test
    void eachProcessHasItsOwnStreamsAndExit() throws Exception {
        try (var first = bash("read word; echo $word$MORE; echo no >&2; exit 3", Map.of("MORE", "!"));
                var second = bash("cat; pwd", Map.of())) {
            send(second, "two ");
            assertThat(finish(second)).isEqualTo("0: two /work\n");
            send(first, "one\n");
            var errors = new ByteArrayOutputStream();
            assertThat(first.await(
                            (channel, bytes) -> errors.writeBytes(channel == Channel.STDERR ? bytes : new byte[0])))
                    .isEqualTo(3);
            assertThat(errors).hasToString("no\n");
        }
    }

    @Test
    void aProcessIsAsConfinedAsTheWorker() throws IOException {
        shell("grep -E '^(CapEff|CapBnd|NoNewPrivs|Seccomp):' /proc/self/status | cut -f2; ls /proc/$$/fd; true");
        assertThat(printed.toString().lines()).containsExactly("0".repeat(16), "0".repeat(16), "1", "2", "0", "1", "2");
    }

    @Test
    void aCommandThatIsNotThereFailsByItself() throws IOException {
        try (var missing = sandbox.spawn(Command.of("no-such-command"))) {
            assertThat(finish(missing)).startsWith("126: there is no no-such-command");
        }
        shell("true");
    }

    @Test
    void aCommandThatIsEmptyOrTooLongIsRefused() throws IOException {
        assertThatIllegalArgumentException().isThrownBy(Command::of).withMessageContaining("program");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> sandbox.spawn(Command.of("echo", "x".repeat(1 << 20))))
                .withMessageContaining("1 MiB");
        shell("true");
    }

    @Test
    void aProcessThatKillsTheWaitingWorkerEndsNoOtherStream() throws IOException {
        shell("kill -9 -1; while kill -0 -1 2>/dev/null; do sleep .01; done");
        shell("true");
        assertThatIOException().isThrownBy(() -> run("")).withMessageContaining("no worker left");
    }

    @Test
    void aProcessIsKilledForMemoryBeforeItsSupervisor() throws IOException {
        shell("cat /proc/self/oom_score_adj");
        assertThat(printed).hasToString("1000\n");
    }

    @Test
    void closingAProcessWakesWhoeverWaitsForIt() throws Exception {
        var process = bash("exec sleep 60", Map.of());
        var waiter = new FutureTask<>(() -> finish(process));
        Thread.ofPlatform().start(waiter);
        Thread.sleep(200);
        process.close();
        assertThat(waiter)
                .failsWithin(Duration.ofSeconds(10))
                .withThrowableThat()
                .withMessageContaining("has ended");
    }

    @Test
    void aSignalReachesWhatAProcessLeftHoldingItsOutput() throws Exception {
        try (var process = bash("(sleep 5; echo late) & echo $$ > new; mv new pid", Map.of())) {
            awaitFile("pid");
            shell("while kill -0 $(<pid) 2>/dev/null; do sleep .01; done");
            process.signal(15);
            assertThat(finish(process)).isEqualTo("0: ");
        }
    }

    @Test
    void aProcessThatIsStartedDuringACollectionRunsAfterIt() throws Exception {
        shell("head -c 1000000 /dev/zero > large");
        var other = new FutureTask<>(() -> finish(bash("echo ran", Map.of())));
        var _ = sandbox.collect(CAPS, new Collector() {
            @Override
            public void changed(Stat file, InputStream content) {
                Thread.ofPlatform().start(other);
                LockSupport.parkNanos(200_000_000);
            }

            @Override
            public void removed(String path) {}

            @Override
            public void skipped(String path, Skip reason) {}
        });
        assertThat(other.get()).isEqualTo("0: ran\n");
    }

    @Test
    void aProcessThatNobodyReadsStallsOnlyItself() throws Exception {
        try (var flood = bash("head -c " + FLOOD + " /dev/zero; touch finished", Map.of());
                var deaf = bash("sleep 60", Map.of())) {
            var writer = CompletableFuture.runAsync(() -> send(deaf, "x".repeat(FLOOD)));
            stage("staged", "s".repeat(1 << 20));
            shell("sleep .3; wc -c < staged; ls");
            assertThat(printed).hasToString("1048576\nstaged\n");
            assertThat(writer).isNotDone();
            var count = new AtomicLong();
            assertThat(flood.await((_, bytes) -> count.addAndGet(bytes.length))).isZero();
            assertThat(count).hasValue(FLOOD);
        }
    }

    @Test
    void aTerminalEchoesHasASizeAndPassesAnInterruptOn() throws Exception {
        var command = Command.of("bash", "-c", "stty size; touch sized; read; stty size; touch again; exec sleep 60");
        try (var process = sandbox.spawn(command.on(new Command.Terminal(24, 80)))) {
            awaitFile("sized");
            process.resize(new Command.Terminal(50, 132));
            process.stdin().write("typed\n".getBytes(UTF_8));
            awaitFile("again");
            process.stdin().write(3);
            assertThat(finish(process)).startsWith("130: 24 80\r\ntyped\r\n50 132\r\n");
        }
    }

    @Test
    void aSignalReachesTheProcessGroupAndClosingKillsIt() throws Exception {
        try (var process = bash("sleep 60 & touch begun; wait", Map.of())) {
            awaitFile("begun");
            process.signal(15);
            assertThat(finish(process)).isEqualTo("143: ");
        }
        try (var _ = bash("sleep 60 & echo $! > new; mv new pid; wait", Map.of())) {
            awaitFile("pid");
        }
        shell("while kill -0 $(<pid) 2>/dev/null; do sleep .01; done");
    }

    @Test
    void aConnectionCarriesBytesBothWaysAndEachEnd() throws Exception {
        assertThatIOException().isThrownBy(() -> sandbox.connect(8000)).withMessageContaining("nothing listens");
        byte[] sent = new byte[3 << 20];
        new Random(1).nextBytes(sent);
        try (var _ = sandbox.spawn(Command.of("python3", "-c", ECHO_SERVER))) {
            awaitFile("listening");
            try (var connection = sandbox.connect(8000)) {
                var writer = CompletableFuture.runAsync(() -> write(connection.output(), sent));
                assertThat(connection.input().readNBytes(sent.length)).isEqualTo(sent);
                assertThat(connection.input()).hasContent("!");
                writer.join();
            }
        }
    }

    @Test
    void aFrozenSandboxStandsStillUntilItIsThawed() throws Exception {
        try (var _ = bash("while :; do echo >> count; sleep .01; done", Map.of())) {
            awaitFile("count");
            sandbox.freeze();
            assertThat(collect()).hasSize(1);
            Thread.sleep(300);
            assertThat(collect()).hasSize(1);
            assertThatIOException()
                    .isThrownBy(() -> sandbox.spawn(Command.of("true")))
                    .withMessageContaining("frozen");
            sandbox.thaw();
            Await.until("it counts on", () -> collect().size() > 1);
        }
    }

    @Test
    void noProcessRunsWhileFilesAreCollected() throws Exception {
        // The file between the two is more than the guest may send unread, so it has to wait for this collector.
        stage("m", "");
        try (var _ =
                bash("head -c 1000000 /dev/zero > m; for ((n = 1; ; n++)); do echo >> a; echo >> z; done", Map.of())) {
            awaitFile("z");
            var sizes = new HashMap<String, Integer>();
            var _ = sandbox.collect(CAPS, new Collector() {
                @Override
                public void changed(Stat file, InputStream content) throws IOException {
                    LockSupport.parkNanos(100_000_000);
                    sizes.put(file.path(), content.readAllBytes().length);
                }

                @Override
                public void removed(String path) {}

                @Override
                public void skipped(String path, Skip reason) {}
            });
            assertThat(sizes.get("a") - sizes.get("z")).isBetween(0, 1);
        }
    }

    private SandboxProcess bash(String command, Map<String, String> environment) throws IOException {
        return sandbox.spawn(new Command(List.of("bash", "-c", command), environment, null));
    }

    private void awaitFile(String name) throws IOException {
        shell("until test -e " + name + "; do sleep .01; done");
    }

    private static void send(SandboxProcess process, String text) {
        write(process.stdin(), text.getBytes(UTF_8));
    }

    private static void write(OutputStream stream, byte[] bytes) {
        try (stream) {
            stream.write(bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String finish(SandboxProcess process) throws IOException {
        var output = new ByteArrayOutputStream();
        return process.await((_, bytes) -> output.writeBytes(bytes)) + ": " + output.toString(UTF_8);
    }
}
