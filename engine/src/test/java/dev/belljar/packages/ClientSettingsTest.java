package dev.belljar.packages;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClientSettingsTest {
    @TempDir
    Path root;

    @Test
    void pipsVariablesWinOverTheUsersFileAndThatOverTheSystems() throws IOException {
        write("etc/pip.conf", "[global]\nindex-url = https://system.test/simple\ncert: /etc/ours.pem\n");
        write("home/.config/pip/pip.conf", """
            # Ours.
            [global]
            index_url = https://me:a%2Bb+c@user.test/simple/
            [install]
            extra-index-url =
                https://one.test:8443/simple
                https://token@two.test
            """);
        write("home/.netrc", "machine other.test login no password no\nmachine one.test\n login me\n password pw\n");

        var pip = new PipSettings(machine(Map.of()), Optional.empty());
        assertThat(pip.sources("any"))
                .containsExactly(
                        source("https://user.test/simple/", Source.basic("me:a+b+c")),
                        source("https://one.test:8443/simple/", Source.basic("me:pw")),
                        source("https://two.test/", Source.basic("token:")));
        assertThat(pip.authorities()).contains(Path.of("/etc/ours.pem"));
        assertThat(new PipSettings(machine(Map.of("PIP_INDEX_URL", "http://set.test")), Optional.empty())
                        .sources("any"))
                .startsWith(source("http://set.test/", null));
        assertThat(new PipSettings(machine(Map.of()), Optional.of(URI.create("http://flag.test/s"))).sources("any"))
                .containsExactly(source("http://flag.test/s/", null));
    }

    @Test
    void anIndexThatIsNotUnderstoodIsAnErrorWithoutItsPassword() {
        assertThatThrownBy(() -> new PipSettings(
                        machine(Map.of("PIP_INDEX_URL", "https://me:se cret@a.test")), Optional.empty()))
                .hasMessageContaining("pip index")
                .hasMessageNotContaining("cret");
    }

    @Test
    void eachOfNpmsScopesHasItsRegistryAndLogin() throws IOException {
        write("home/.npmrc", """
            registry = "https://all.test/api/npm" ; ours
            @acme:registry=https://acme.test:4873/
            @open:registry=https://all.test.open.test/
            //all.test/:_authToken=${TOKEN}
            //acme.test:4873/:username=me
            //acme.test:4873/:_password=cHc=
            """);

        var npm = new NpmSettings(machine(Map.of("TOKEN", "t$1")), Optional.empty());
        assertThat(npm.sources("@other/a")).containsExactly(source("https://all.test/api/npm/", "Bearer t$1"));
        assertThat(npm.sources("@acme/a")).containsExactly(source("https://acme.test:4873/", Source.basic("me:pw")));
        assertThat(npm.sources("@open/a")).containsExactly(source("https://all.test.open.test/", null));
        assertThat(new NpmSettings(machine(Map.of("NPM_CONFIG_REGISTRY", "http://set.test")), Optional.empty())
                        .sources("a"))
                .containsExactly(source("http://set.test/", null));
    }

    @Test
    void noOddityOfItsFileLeavesThePublicIndexInAPrivateOnesPlace() throws IOException {
        write("home/.pip/pip.conf", "[global]\nindex-url = https://ours.test\n");
        var lost = machine(Map.of("PIP_CONFIG_FILE", root.resolve("missing").toString()));
        var ours = source("https://ours.test/", null);
        assertThat(new PipSettings(lost, Optional.empty()).sources("a")).containsExactly(ours);

        for (byte[] npmrc : List.of(
                "; café\nregistry=https://ours.test".getBytes(ISO_8859_1),
                "\uFEFFregistry=https://ours.test".getBytes(UTF_8))) {
            Files.write(root.resolve("home/.npmrc"), npmrc);
            assertThat(new NpmSettings(machine(Map.of()), Optional.empty()).sources("a"))
                    .containsExactly(ours);
        }
    }

    private HostEnvironment machine(Map<String, String> variables) {
        var environment = new HashMap<>(variables);
        environment.put("HOME", root.resolve("home").toString());
        return new HostEnvironment(environment, root);
    }

    private void write(String path, String text) throws IOException {
        Files.createDirectories(root.resolve(path).getParent());
        Files.writeString(root.resolve(path), text);
    }

    private static Source source(String base, String login) {
        return new Source(URI.create(base), Optional.ofNullable(login));
    }
}
