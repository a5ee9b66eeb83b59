package dev.belljar.tls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Await;
import dev.belljar.testing.Certificates;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Script;
import dev.belljar.testing.Server;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code serve --tls-cert --tls-key}, with the files behind a link, as Kubernetes mounts them. */
@Tag("long")
class HttpsTest {
    private static Cli cli;
    private static Certificates authority;
    private static Path live;
    private static Server server;

    @BeforeAll
    static void start() throws Exception {
        cli = new Cli();
        authority = new Certificates(cli.scratch());
        live = Files.createSymbolicLink(
                cli.scratch().resolve("live"),
                authority.issue("first", Certificates.EC).folder());
        server = Server.start(
                cli,
                "--tls-cert=" + live + "/fullchain.pem",
                "--tls-key=" + live + "/privkey.pem",
                "--client-timeout=3s");
    }

    @AfterAll
    static void stop() throws Exception {
        try (var _ = cli) {
            server.close();
        }
    }

    /** Such a client sends bytes as it goes, which must not pass for a next request. */
    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.3", "TLSv1.2"})
    void aClientThatClosesInGoodOrderCancelsItsRun(String protocol) throws Exception {
        int before = cancelledRuns();
        try (var socket = connect()) {
            socket.setEnabledProtocols(new String[] {protocol});
            send(socket, "echo begun; sleep 3");
            assertThat(lines(socket).lines().anyMatch(line -> line.contains("begun")))
                    .isTrue();
        }
        Await.until("the run is cancelled", () -> cancelledRuns() > before);
    }

    @Test
    void aRequestSentDuringARunIsAnsweredNext() throws Exception {
        try (var socket = connect()) {
            send(socket, "echo begun; sleep 0.5; echo one");
            var lines = lines(socket);
            assertThat(lines.lines().anyMatch(line -> line.contains("begun"))).isTrue();
            send(socket, "echo two");
            assertThat(lines.lines().filter(line -> line.contains("ended_by")).limit(2))
                    .satisfiesExactly(
                            first -> assertThat(first).contains("one", "\"ended_by\":\"exit\""),
                            second -> assertThat(second).contains("two"));
        }
    }

    @Test
    void aRenewalIsServedAndAHalfWrittenOneIsNot() throws Exception {
        assertThat(server.log()).contains("listening on https://127.0.0.1:");
        var next = authority.issue("second", "rsa:2048");
        byte[] key = Files.readAllBytes(next.key());
        Files.writeString(next.key(), "");
        Script.run("ln -s " + next.folder() + " " + live + ".new; mv -T " + live + ".new " + live);
        Await.until("the log tells", () -> server.log().contains("The old certificate stays in use. --tls-key"));
        assertThat(servedName()).isEqualTo("CN=first");

        Files.write(next.key(), key);
        Script.run("cd " + live + "; openssl pkey -traditional <privkey.pem >x; mv x privkey.pem");
        Await.until("the new one is served", () -> servedName().equals("CN=second"));
    }

    @Test
    void plainHttpGetsNoAnswerAndASilentClientIsClosed() throws Exception {
        try (var plain = new Socket(InetAddress.getLoopbackAddress(), server.port());
                var silent = new Socket(InetAddress.getLoopbackAddress(), server.port())) {
            plain.getOutputStream().write("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));
            assertThat(new String(plain.getInputStream().readAllBytes(), UTF_8)).doesNotContain("HTTP/1.1 200");
            silent.setSoTimeout(20_000);
            assertThat(silent.getInputStream().readAllBytes()).hasSizeLessThan(100);
        }
    }

    private static int cancelledRuns() throws Exception {
        return Math.toIntExact(server.logged("run").stream()
                .filter(run -> run.path("ended_by").asText().equals("cancel"))
                .count());
    }

    private static String servedName() throws Exception {
        try (var socket = connect()) {
            return socket.getSession().getPeerPrincipal().getName();
        }
    }

    private static SSLSocket connect() throws Exception {
        return (SSLSocket) authority.client().getSocketFactory().createSocket("127.0.0.1", server.port());
    }

    private static void send(Socket socket, String code) throws Exception {
        String body = "{\"language\": \"bash\", \"code\": \"" + code + "\"}";
        socket.getOutputStream()
                .write(("POST /v1/tools/iliad_code_sandbox HTTP/1.1\r\nHost: localhost\r\nAccept: text/event-stream\r\n"
                                + "Authorization: Bearer " + server.key() + "\r\nContent-Length: " + body.length()
                                + "\r\n\r\n" + body)
                        .getBytes(UTF_8));
    }

    private static BufferedReader lines(Socket socket) throws Exception {
        return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
    }
}
