package dev.belljar.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Cli;
import dev.belljar.testing.Server;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Generates clients from a server's own OpenAPI document, with no options, and uses them on that server. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("slow")
class GeneratedClientsTest {
    private Server server;

    @BeforeAll
    void start() throws Exception {
        server = Server.start("--confirm=off");
        Files.writeString(
                server.cli().scratch().resolve("openapi.json"),
                server.send(server.request(Routes.OPENAPI)).body());
        bash("\"$ROOT/scripts/test-clients\" openapi");
    }

    @AfterAll
    void stop() throws Exception {
        server.close();
    }

    @Test
    void openapiPythonClientSkipsNothing() throws Exception {
        assertThat(bash("""
                PATH=$ROOT/.cache/openapi-python/bin:$PATH
                openapi-python-client generate --path openapi.json --meta none --output-path generated --fail-on-warning
                PYTHONPATH=. python "$ROOT/app/src/test/clients/openapi/use.py" "$URL" "$KEY"
                """)).endsWith("passed\n");
    }

    @Test
    void openapiTypescriptsTypesCompileStrictly() throws Exception {
        assertThat(bash("""
                ln -s "$ROOT/.cache/openapi-node/node_modules" .
                cp "$ROOT/app/src/test/clients/openapi/use.mts" .
                node=$ROOT/.cache/node
                "$node" node_modules/.bin/openapi-typescript openapi.json --output generated.d.ts
                "$node" node_modules/.bin/tsc --strict --module nodenext --target es2022 use.mts
                "$node" use.mjs "$URL" "$KEY"
                """)).endsWith("passed\n");
    }

    private String bash(String script) throws Exception {
        Path scratch = server.cli().scratch();
        var output = scratch.resolve("output");
        var command = new ProcessBuilder("bash", "-ec", script)
                .directory(scratch.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile());
        command.environment().put("ROOT", Cli.ROOT.toString());
        command.environment().put("URL", server.uri("").toString());
        command.environment().put("KEY", server.key());
        var process = command.start();
        boolean passed = process.waitFor(5, TimeUnit.MINUTES) && process.exitValue() == 0;
        process.destroyForcibly();
        assertThat(passed).as(Files.readString(output)).isTrue();
        return Files.readString(output);
    }
}
