package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Cli;
import dev.belljar.testing.Manual;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class DocsTest {
    private static final Pattern TEST = Pattern.compile("`(?:(\\w+Test)\\.)?([a-z]+[A-Z]\\w+)`");

    @Test
    void eachPromiseOfTheThreatModelNamesATestThatExists() throws IOException {
        var promises = Files.readAllLines(Cli.ROOT.resolve("docs/security.md")).stream()
                .filter(line -> line.startsWith("| "))
                .skip(1)
                .toList();
        assertThat(promises).isNotEmpty().allMatch(line -> TEST.matcher(line).find());
        for (var named : TEST.matcher(String.join("\n", promises)).results().toList()) {
            var source = testSource(Objects.requireNonNullElse(named.group(1), "IsolationTest"));
            assertThat(source).content().contains("void " + named.group(2) + "(");
        }
    }

    @Test
    void eachLinkLeadsToAFile() throws IOException {
        Manual.assertLinksHold(Cli.ROOT);
    }

    private static Path testSource(String name) throws IOException {
        for (String module : List.of("sandbox", "engine", "app")) {
            try (var files = Files.walk(Cli.ROOT.resolve(module + "/src/test"))) {
                var found = files.filter(file -> file.endsWith(name + ".java")).findFirst();
                if (found.isPresent()) {
                    return found.get();
                }
            }
        }
        throw new AssertionError("No " + name);
    }
}
