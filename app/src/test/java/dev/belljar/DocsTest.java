package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.belljar.testing.Cli;
import dev.belljar.testing.Manual;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DocsTest {
    private static final Pattern SOURCE = Pattern.compile("]\\(\\.\\./([^)]+)\\)");
    private static final Pattern TEST = Pattern.compile("`(\\w+Test)\\.(\\w+)`");

    @ParameterizedTest
    @ValueSource(strings = {"## Promises", "## Opt-in features"})
    void eachPromiseOfTheThreatModelNamesItsSourceAndATestThatExists(String heading) throws IOException {
        var promises = rowsUnder(heading);
        assertThat(promises).hasSizeBetween(1, 15).allMatch(TEST.asPredicate().and(SOURCE.asPredicate()));
        for (var named : TEST.matcher(String.join("\n", promises)).results().toList()) {
            assertThat(testSource(named.group(1))).content().contains("void " + named.group(2) + "(");
        }
    }

    @Test
    void theReadingOrderCountsItsLinesToWithinATenth() throws IOException {
        var steps = rowsUnder("## Reading order");
        assertThat(steps).isNotEmpty();
        for (String step : steps) {
            long lines = 0;
            for (var link : SOURCE.matcher(step).results().toList()) {
                try (var files = Files.walk(Cli.ROOT.resolve(link.group(1)), 1)) {
                    for (var file : files.filter(Files::isRegularFile).toList()) {
                        lines += Files.readAllLines(file).size();
                    }
                }
            }
            assertThat(Long.parseLong(step.replaceAll(".*\\) \\||\\D", "")))
                    .as(step)
                    .isCloseTo(lines, withinPercentage(10));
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
