package dev.belljar.peer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.Belljar;
import dev.belljar.account.Scope;
import dev.belljar.config.Options;
import dev.belljar.config.ReplicaOptions;
import dev.belljar.config.Settings;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Progress;
import dev.belljar.http.ApiServer;
import dev.belljar.http.Listener;
import dev.belljar.operation.Log;
import dev.belljar.operation.Monitor;
import dev.belljar.replica.Replica;
import dev.belljar.replica.ReplicaUnreachable;
import dev.belljar.tls.PeerIdentity;
import dev.belljar.tool.api.ToolNames;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.event.Level;

/** Replicas in this process, on one data directory. */
class PeerPortTest {
    @TempDir
    Path data;

    /** An engine with its server. */
    private final class Node implements AutoCloseable {
        final Belljar belljar;
        final PeerPort port;
        final Listener listener;
        final ApiServer server;

        Node(Settings settings) throws IOException {
            belljar = Belljar.open(settings, Progress.SILENT);
            listener = Listener.bind(settings);
            port = PeerPort.join(belljar, settings).orElseThrow();
            var monitor = new Monitor(belljar, Log.open(OutputStream.nullOutputStream(), Level.ERROR, true));
            server = ApiServer.start(belljar, settings, listener, Optional.of(port), monitor);
        }

        Client client() {
            return new Client(
                    http, URI.create(listener.url()).getPort(), belljar.keys().create("acme", Scope.TOOLS));
        }

        Client.Answer python(String code) throws Exception {
            return client().call(ToolNames.PYTHON, Map.of("code", code));
        }

        /** The first line of the answer to a request for /v1/sessions, which has no key. */
        String ask(SSLContext context, String protocol) throws IOException {
            try (var socket = (SSLSocket) context.getSocketFactory()
                    .createSocket("127.0.0.1", port.channel().socket().getLocalPort())) {
                socket.setEnabledProtocols(new String[] {protocol});
                socket.getOutputStream().write("GET /v1/sessions HTTP/1.0\r\n\r\n".getBytes(UTF_8));
                return new String(socket.getInputStream().readAllBytes(), UTF_8)
                        .lines()
                        .findFirst()
                        .orElseThrow(EOFException::new);
            }
        }

        @Override
        public void close() throws IOException {
            server.stop(Duration.ZERO, new CompletableFuture<>());
            belljar.close();
            port.close();
        }
    }

    @AutoClose
    private final HttpClient http =
            HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

    @Test
    void aReplicaWithAnotherSecretNeitherCallsASessionNorTakesIt() throws Exception {
        try (var owner = new Node(settings());
                var friend = new Node(settings());
                var stranger = new Node(settings().with(ReplicaOptions.PEER_SECRET, "not what the others have"))) {
            owner.python("n = 1").ok();
            var refused = stranger.python("n = 2");
            assertThat(refused.refusal()).isEqualTo("unavailable");
            assertThat(refused.text()).contains("--peer-secret");
            assertThat(friend.python("n").ok().path("result").asText()).isEqualTo("1");
        }
    }

    @Test
    void aUsersNameReachesTheOwnerAsItWasSent() throws Exception {
        try (var owner = new Node(settings());
                var other = new Node(settings())) {
            for (String user : List.of("auth0|a b+c@d", "//a/../b?c#d;e", "%41%2F%zz\\")) {
                var direct = owner.client().with("Belljar-User", user);
                var forwarded = other.client().with("Belljar-User", user);
                direct.call(ToolNames.PYTHON, Map.of("code", "n = 1")).ok();
                assertThat(forwarded
                                .call(ToolNames.PYTHON, Map.of("code", "n"))
                                .ok()
                                .path("result")
                                .asText())
                        .isEqualTo("1");
                String encoded = URLEncoder.encode(user, UTF_8).replace("+", "%20");
                other.client().post("/v1/users/" + encoded + "/erase", Map.of()).ok();
                assertThat(direct.get("/v1/sessions").ok().path("sessions"))
                        .as(user)
                        .isEmpty();
            }
        }
    }

    @Test
    void onlyThePrivateKeyOfAReplicaOpensThePortAndACallersKeyIsStillNeeded() throws Exception {
        var member = new PeerIdentity("");
        try (var replica = new Node(settings());
                var other = Belljar.open(settings(), Progress.SILENT)) {
            other.join("127.0.0.1:1", member.fingerprint());
            String published = replica.port.self().fingerprint();
            assertThat(replica.ask(member.context(published::equals), "TLSv1.3"))
                    .contains(" 401 ");

            assertThatIOException().isThrownBy(() -> replica.ask(member.context(published::equals), "TLSv1.2"));
            assertThatIOException()
                    .isThrownBy(() -> replica.ask(new PeerIdentity("").context(published::equals), "TLSv1.3"));
            var keyless = SSLContext.getInstance("TLS");
            keyless.init(null, SslContextFactory.TRUST_ALL_CERTS, null);
            assertThatIOException().isThrownBy(() -> replica.ask(keyless, "TLSv1.3"));
        }
    }

    @Test
    void nothingIsSentToAnAddressWhereAnotherKeyAnswers() throws Exception {
        try (var sender = new Node(settings());
                var successor = new Node(settings())) {
            var self = successor.port.self();
            var earlier = new Replica("earlier", self.address(), new PeerIdentity("").fingerprint(), 0);
            PeerClient.Reader<Integer> status = (response, _) -> response.getStatus();
            assertThatThrownBy(() -> sender.port.peers().of(earlier).send(_ -> {}, new Cancellation(), status))
                    .isInstanceOf(ReplicaUnreachable.class)
                    .hasMessageContaining("its key is not the replica's");
            assertThat(sender.port
                            .peers()
                            .of(self)
                            .send(request -> request.path("/v1/sessions"), new Cancellation(), status))
                    .isEqualTo(401);
        }
    }

    @Test
    void aServerOnItsOwnDirectoryIsNoReplica() throws Exception {
        var settings = Settings.defaults().with(Options.DATA, data.toString());
        try (var alone = Belljar.open(settings, Progress.SILENT)) {
            assertThat(PeerPort.join(alone, settings)).isEmpty();
        }
    }

    @Test
    void aShortSecretIsRefusedWithoutBeingShownAndSoIsAWildcard() {
        try (var belljar = Belljar.open(settings(), Progress.SILENT)) {
            assertThatThrownBy(() -> PeerPort.join(belljar, settings().with(ReplicaOptions.PEER_SECRET, "hunter2")))
                    .hasMessageContaining("16 characters")
                    .hasMessageNotContaining("hunter2");
            assertThatThrownBy(() -> PeerPort.join(belljar, settings().with(ReplicaOptions.PEER_ADDRESS, "0.0.0.0:0")))
                    .hasMessageContainingAll("wildcard", "--peer-address");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "10.0.0.5:8751,10.0.0.5",
        "pod-1.belljar:8751,pod-1.belljar",
        "[fd00::5]:8751,fd00::5",
        "fd00::5:8751,fd00::5",
        "::1:8751,::1"
    })
    void anAddressIsAHostAndAPort(String written, String host) {
        var address = settings().with(ReplicaOptions.PEER_ADDRESS, written).get(ReplicaOptions.PEER_ADDRESS);
        assertThat(address.getHostString()).isEqualTo(host);
        assertThat(address.getPort()).isEqualTo(8751);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"host", "8751", ":8751", "host:65536", "http://host:1", "fd00::5", "[fd00::5]", "$(POD_IP):1"})
    void anythingElseIsRefused(String written) {
        assertThatThrownBy(() -> settings().with(ReplicaOptions.PEER_ADDRESS, written))
                .hasMessageContainingAll("--peer-address", "a host and a port");
    }

    private Settings settings() {
        return Settings.defaults()
                .with(Options.BACKEND, "native")
                .with(Options.DATA, data.toString())
                .with(Options.PORT, "0")
                .with(Options.CONFIRM, "off")
                .with(ReplicaOptions.PEER_ADDRESS, "127.0.0.1:0");
    }
}
