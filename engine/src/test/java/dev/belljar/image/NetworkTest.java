package dev.belljar.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NetworkTest {
    @TempDir
    Path home;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        http://localhost:3128                  | http://outer:3128
        socks5h://user:word@127.0.0.1:7890/    | socks5h://user:word@outer:7890/
        http://[::1]:3128                      | http://outer:3128
        LOCALHOST:3128                         | outer:3128
        localhost,.example.com,127.0.0.1       | outer,.example.com,outer
        http://localhost:localhost@proxy:3128  | http://localhost:localhost@proxy:3128
        http://localhost.example.com/localhost | http://localhost.example.com/localhost
        http://10.127.0.0.1.example            | http://10.127.0.0.1.example
        """)
    void loopbackGetsTheMachinesNameOnlyWhereABuildHasAnother(String given, String seen) {
        var network =
                new Network(Map.of("HOME", home.toString(), "https_proxy", given), Network.DEBIAN, Network.CONDA_FORGE);
        assertThat(file(network, "environment")).isEqualTo("https_proxy=" + given + "\0");
        assertThat(file(network.withOwnName("outer"), "environment")).isEqualTo("https_proxy=" + seen + "\0");
    }

    @Test
    void soDoMirrorsAndSettingsFiles() throws IOException {
        Files.writeString(home.resolve(".npmrc"), "registry=http://localhost:4873/\n//localhost:4873/:_authToken=x\n");
        var network = new Network(Map.of("HOME", home.toString()), "http://localhost/debian", "http://127.0.0.1/conda")
                .withOwnName("outer");
        assertThat(file(network, "home/.npmrc")).isEqualTo("registry=http://outer:4873/\n//outer:4873/:_authToken=x\n");
        assertThat(network.aptSources("bookworm")).allMatch(line -> line.startsWith("deb http://outer/debian"));
        assertThat(network.mirrored(Network.CONDA_FORGE + "/node")).isEqualTo("http://outer/conda/node");
    }

    private static String file(Network network, String name) {
        return new String(network.files().get(name), UTF_8);
    }
}
