package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Cli;
import dev.belljar.testing.Manual;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class DocsTest {
    private static final Pattern TEST = Pattern.compile("`(\\w+Test)\\.(\\w+)`");

    @Test
    void eachPromiseOfTheThreatModelNamesATestThatExists() throws IOException {
        var promises = rowsUnder("## Promises");
        assertThat(promises).isNotEmpty().allMatch(TEST.asPredicate());
        for (var named : TEST.matcher(String.join("\n", promises)).results().toList()) {
            assertThat(testSource(named.group(1))).content().contains("void " + named.group(2) + "(");
        }
    }

    @Test
    void eachLinkLeadsToAFileAndItsHeading() throws IOException {
        Manual.assertLinksHold(Cli.ROOT);
    }

    private static List<String> rowsUnder(String heading) throws IOException {
        return Files.readAllLines(Cli.ROOT.resolve("docs/security.md")).stream()
                .dropWhile(line -> !line.equals(heading))
                .dropWhile(line -> !line.startsWith("|---"))
                .skip(1)
                .takeWhile(line -> line.startsWith("| "))
                .toList();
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
