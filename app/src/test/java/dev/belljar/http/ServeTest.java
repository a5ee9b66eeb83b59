package dev.belljar.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.account.Keys;
import dev.belljar.store.Store;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Server;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** How the server and {@code keys create} start and end. */
@Tag("long")
class ServeTest {
    @Test
    void aPortInUseIsAPlainError() throws Exception {
        try (var cli = new Cli();
                var taken = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"))) {
            var result = cli.run("serve", "--port", String.valueOf(taken.getLocalPort()));
            assertThat(result.exitCode()).isEqualTo(125);
            assertThat(result.stderr())
                    .contains("127.0.0.1:" + taken.getLocalPort(), "in use", "--port")
                    .doesNotContain("\tat ");
            // The admin key is kept for a start that succeeds.
            try (var store = new Store(cli.data())) {
                assertThat(new Keys(store).firstAdminKey()).isPresent();
            }
        }
    }

    @Test
    void anUnusableDataDirectoryStopsTheStart() throws Exception {
        try (var cli = new Cli()) {
            Files.writeString(cli.data(), "a file");
            var result = cli.run("serve", "--port", "0");
            assertThat(result.exitCode()).isEqualTo(125);
            assertThat(result.stderr()).contains("is not a directory").doesNotContain("listening");
        }
    }

    @Test
    void aKilledServerKeepsItsKeysAndTheNextStartLeavesNoTemporaryFile() throws Exception {
        try (var cli = new Cli().with("BELLJAR_BACKEND", "docker")) {
            var temporary = Files.createDirectory(cli.scratch().resolve("tmp"));
            cli.with("JAVA_OPTS", "-Djava.io.tmpdir=" + temporary);
            String bearer;
            try (var server = Server.start(cli)) {
                bearer = RawClient.bearer(server);
                server.process().destroyForcibly().waitFor();
                assertThat(temporary).isEmptyDirectory();
                // As if it had been killed while it unpacked the library.
                Files.createFile(
                        temporary.resolve("belljar-sqlite-" + server.process().pid() + "-1.lib"));
            }
            try (var server = Server.start(cli)) {
                assertThat(RawClient.ask(server, "GET /v1/tools", bearer).status())
                        .isEqualTo(200);
                assertThat(temporary).isEmptyDirectory();
            }
        }
    }

    @Test
    void connectionsBeyondTheLimitWaitTheirTurn() throws Exception {
        try (var server = Server.start("--backend", "docker", "--max-connections", "1");
                var first = new RawClient(server)) {
            first.head("GET /openapi.json").answer();
            try (var second = new RawClient(server).head("GET /openapi.json")) {
                Thread.sleep(500);
                assertThat(second.isAnswered()).isFalse();
                first.hangUp();
                assertThat(second.answer().status()).isEqualTo(200);
            }
        }
    }

    @Test
    void simultaneousFirstCommandsEachPrintAKeyAloneEvenWithNoTemporaryDirectory() throws Exception {
        try (var cli = new Cli();
                var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            cli.with("JAVA_OPTS", "-Djava.io.tmpdir=" + cli.scratch().resolve("absent"));
            Callable<Cli.Result> create = () -> cli.run("keys", "create", "--account", "shared");
            for (var made : threads.invokeAll(Collections.nCopies(4, create))) {
                assertThat(made.get().stdout()).as(made.get().stderr()).matches("belljar_\\w+\n");
            }
            assertThat(cli.data().toFile().list()).allMatch(name -> name.matches("belljar.db.*|blobs|locks"));
        }
    }
}
