package dev.belljar.sandbox.docker;

import static dev.belljar.sandbox.docker.TestEngine.HOST;
import static dev.belljar.sandbox.docker.TestEngine.docker;
import static dev.belljar.sandbox.docker.TestEngine.refusal;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.dockerjava.transport.DockerHttpClient.Request;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.belljar.core.NotConfiguredException.Reason;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("docker")
class DockerDiscoveryTest {
    private static final String CONTEXT = "elsewhere";

    @TempDir
    Path home;

    private final Map<String, String> environment = new HashMap<>();

    @Test
    void settingBeatsDockerHostWhichBeatsTheContextWhichBeatsTheUsualSockets() throws Exception {
        try (var usual = new Relay(home.resolve("run/docker.sock"));
                var context = new Relay(home.resolve("context.sock"));
                var variable = new Relay(home.resolve("variable.sock"))) {
            assertThat(found(Optional.empty())).isEqualTo(usual.host());

            String config = home.resolve(".docker").toString();
            docker("--config", config, "context", "create", CONTEXT, "--docker", "host=" + context.host());
            Files.writeString(home.resolve(".docker/config.json"), "{\"currentContext\": \"" + CONTEXT + "\"}");
            assertThat(found(Optional.empty())).isEqualTo(context.host());

            environment.put("DOCKER_HOST", variable.host());
            assertThat(found(Optional.empty())).isEqualTo(variable.host());
            assertThat(found(Optional.of(HOST))).isEqualTo(HOST);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"user/docker.sock", "user/podman/podman.sock", ".docker/run/docker.sock"})
    void deadUsualSocketIsPassedOverForOneThatAnswers(String path) throws Exception {
        environment.put("XDG_RUNTIME_DIR", home.resolve("user").toString());
        new Relay(home.resolve("run/docker.sock")).close();
        try (var relay = new Relay(home.resolve(path))) {
            assertThat(found(Optional.empty())).isEqualTo(relay.host());
        }
    }

    @ParameterizedTest
    @CsvSource({
        "DOCKER_HOST, unix://HOME/none.sock, No Docker daemon answers",
        "DOCKER_HOST, ssh://engine.invalid, only by unix",
        "DOCKER_HOST, not a url, is not a URL",
        "DOCKER_CONTEXT, absent, is not defined"
    })
    void namedEngineIsNeverReplacedByAnother(String variable, String value, String detail) throws Exception {
        environment.put(variable, value.replace("HOME", home.toString()));
        try (var _ = new Relay(home.resolve("run/docker.sock"))) {
            assertThat(refusal(Reason.DOCKER_UNREACHABLE, () -> found(Optional.empty()))
                            .detail())
                    .contains(detail);
        }
    }

    @Test
    void machineWithoutAnEngineIsToldToInstallOne() {
        assertThat(refusal(Reason.DOCKER_UNREACHABLE, () -> found(Optional.empty()))
                        .remediation())
                .contains("Install");
    }

    @Test
    void engineThatShouldBeReachedByTlsIsNotSpokenToInTheClear() throws Exception {
        environment.put("DOCKER_TLS_VERIFY", "1");
        try (var engine = new VersionedEngine(24, 44)) {
            assertThat(refusal(Reason.DOCKER_UNREACHABLE, () -> found(Optional.of(engine.host())))
                            .detail())
                    .contains("TLS");
        }
    }

    @ParameterizedTest
    @CsvSource({"12, 41, 41", "24, 50, 44", "44, 52, 44", "48, 60, 48"})
    void apiVersionIsOneThatTheEngineAccepts(int oldest, int newest, int chosen) throws Exception {
        try (var versioned = new VersionedEngine(oldest, newest);
                var engine = Engine.connect(URI.create(versioned.host()))) {
            assertThat(engine.get("/info").asInt()).isEqualTo(chosen);
        }
    }

    @Test
    void engineThatIsUpgradedMeanwhileIsStillUnderstood() throws Exception {
        try (var versioned = new VersionedEngine(12, 41);
                var engine = Engine.connect(URI.create(versioned.host()))) {
            versioned.oldest = 44;
            versioned.newest = 52;
            assertThat(engine.get("/info").asInt()).isEqualTo(44);
        }
    }

    @Test
    void engineThatIsTooOldIsRefused() throws Exception {
        try (var engine = new VersionedEngine(12, 39)) {
            assertThat(refusal(Reason.DOCKER_UNREACHABLE, () -> found(Optional.of(engine.host())))
                            .detail())
                    .contains("too old");
        }
    }

    @Test
    void daemonThatNeverAnswersIsGivenUpOn() throws Exception {
        var socket = home.resolve("mute.sock");
        try (var _ = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
                var transport = new EngineHttp(URI.create("unix://" + socket))) {
            var request = Request.builder()
                    .method(Request.Method.GET)
                    .path("/version")
                    .build();
            assertThat(refusal(Reason.DOCKER_UNREACHABLE, () -> transport.send(request, Duration.ofSeconds(1)))
                            .detail())
                    .contains("silent for 1 s");
        }
    }

    private String found(Optional<String> setting) {
        try (var engine = new Discovery(environment, home, home.resolve("run")).connect(setting)) {
            return engine.address().toString();
        }
    }

    /** Stands in for the engines that cannot be installed. It answers a request with the version that it was made in. */
    private static final class VersionedEngine implements AutoCloseable {
        private final HttpServer server;
        volatile int oldest;
        volatile int newest;

        VersionedEngine(int oldest, int newest) throws IOException {
            this.oldest = oldest;
            this.newest = newest;
            server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
            server.createContext("/", this::answer);
            server.start();
        }

        String host() {
            return "tcp://127.0.0.1:" + server.getAddress().getPort();
        }

        private void answer(HttpExchange exchange) throws IOException {
            String path = exchange.getRequestURI().getPath();
            String body = "{\"ApiVersion\": \"1.%d\", \"MinAPIVersion\": \"1.%d\"}".formatted(newest, oldest);
            boolean accepted = true;
            if (!path.equals("/version")) {
                body = path.replaceAll("/v1\\.(\\d+)/.*", "$1");
                accepted = Integer.parseInt(body) >= oldest && Integer.parseInt(body) <= newest;
            }
            try (exchange) {
                exchange.sendResponseHeaders(accepted ? 200 : 400, 0);
                exchange.getResponseBody().write(body.getBytes(UTF_8));
            }
        }

        @Override
        public void close() {
            server.stop(0);
        }
    }
}
