package dev.belljar.e2b;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.account.Keys;
import dev.belljar.testing.Certificates;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Commands;
import dev.belljar.testing.Server;
import java.nio.file.Files;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Runs the checks in {@code src/test/clients}, which drive E2B's own SDKs and the frameworks built on them. */
@Tag("toolbox")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class SdkTest {
    private static final String JAVASCRIPT = """
            cp "$CHECKS/checks.test.mjs" .
            ln -s "$ROOT/.cache/e2b-node/node_modules" .
            "$TEST_TOOLBOX/opt/node/bin/node" --test --test-force-exit checks.test.mjs
            """;

    @Test
    void theNewestSdksWork() throws Exception {
        try (var server = onTheToolbox("--root-size=256MiB")) {
            check(server, "e2b", "python -m unittest core newest\n" + JAVASCRIPT);
        }
    }

    @Test
    @Tag("slow")
    void aDomainWithTlsIsEnough() throws Exception {
        try (var cli = new Cli().with("BELLJAR_IMAGE", Commands.variable("TEST_TOOLBOX"))) {
            var authority = new Certificates(cli.scratch());
            var issued = authority.issue("wildcard", Certificates.EC, "DNS:*.sandboxes.localhost");
            try (var server = Server.start(
                    cli,
                    "--sandbox-domain=sandboxes.localhost",
                    "--tls-cert=" + issued.chain(),
                    "--tls-key=" + issued.key())) {
                check(server, "e2b", """
                        unset E2B_API_URL E2B_SANDBOX_URL
                        export E2B_DOMAIN=sandboxes.localhost TLS_PORT=%d NODE_EXTRA_CA_CERTS=%s
                        """.formatted(server.port(), authority.root()) + JAVASCRIPT);
            }
        }
    }

    @Test
    @Tag("slow")
    void anOldSdkAndOpenAisAgentsWork() throws Exception {
        try (var server = onTheToolbox()) {
            check(server, "e2b-old", "python -m unittest core openai_agent");
        }
    }

    @Test
    @Tag("slow")
    void smolagentsAndLangChainFinishATask() throws Exception {
        try (var server = onTheToolbox()) {
            check(server, "e2b-frameworks", "python -m unittest frameworks");
        }
    }

    @Test
    @Tag("slow")
    void theHostsImageWorksWithoutForking() throws Exception {
        try (var server = Server.start("--image=host", "--fork=off")) {
            check(server, "e2b", "python -m unittest core");
        }
    }

    @Test
    @Tag("slow")
    @Tag("docker")
    void dockerWorks() throws Exception {
        try (var server = Server.start(
                "--backend=docker",
                "--docker-host=" + Commands.variable("TEST_DOCKER_HOST"),
                "--image=" + Commands.variable("TEST_DOCKER_IMAGE"))) {
            check(server, "e2b", "python -m unittest core");
        }
    }

    private static Server onTheToolbox(String... flags) throws Exception {
        return Server.start(Stream.concat(Stream.of("--image=" + Commands.variable("TEST_TOOLBOX")), Stream.of(flags))
                .toArray(String[]::new));
    }

    private static void check(Server server, String clients, String script) throws Exception {
        var output = server.cli().scratch().resolve("output");
        var command = new ProcessBuilder("bash", "-ec", """
                        "$ROOT/scripts/test-clients" $0
                        CHECKS=$ROOT/app/src/test/clients/e2b
                        export PATH=$ROOT/.cache/$0-python/bin:$PATH PYTHONPATH=$CHECKS:$CHECKS/../$0 PYTHONDONTWRITEBYTECODE=1
                        """ + script, clients)
                .directory(server.cli().scratch().toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile());
        var variables = command.environment();
        variables.keySet().removeIf(name -> name.startsWith("E2B_"));
        variables.put("ROOT", Cli.ROOT.toString());
        variables.put("E2B_API_URL", server.uri("").toString());
        variables.put("E2B_SANDBOX_URL", server.uri("").toString());
        variables.put("E2B_API_KEY", Keys.forE2b(server.key()));
        var process = command.start();
        try {
            assertThat(process.waitFor())
                    .as("%s%n%s", Files.readString(output), server.log())
                    .isZero();
        } finally {
            process.destroyForcibly();
        }
    }
}
