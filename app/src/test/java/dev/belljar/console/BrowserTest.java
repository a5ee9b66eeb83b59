package dev.belljar.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Cli;
import dev.belljar.testing.Commands;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The suites of {@code src/test/browser}, which drive the console in headless Chromium. They share one server and one browser. */
@Tag("toolbox")
class BrowserTest {
    private static String report = "";

    @BeforeAll
    static void runTheSuites() throws IOException {
        report = Commands.output(List.of(
                Cli.ROOT.resolve(".cache/node").toString(),
                "--test-reporter=tap",
                Cli.ROOT.resolve("app/src/test/browser/all.js").toString()));
    }

    @Test
    void aPersonCanRunCodeAndManageFiles() {
        assertPassed("work");
    }

    @Test
    void thePageSaysWhatHappenedAndWhoseItIs() {
        assertPassed("truthful");
    }

    @Test
    void eachKeyOpensOnlyItsOwnPages() {
        assertPassed("access");
    }

    @Test
    void whatASandboxWroteStaysInertInTheConsole() {
        assertPassed("inert");
    }

    @Test
    void everyPageSuitsAKeyboardAndAScreenReader() {
        assertPassed("usable");
    }

    @Test
    void noneFailedOrWasLeftOut() {
        assertThat(report).contains("# suites 5\n", "# fail 0\n# cancelled 0\n# skipped 0\n# todo 0\n");
    }

    private static void assertPassed(String suite) {
        assertThat(report).containsPattern("(?m)^ok \\d+ - " + suite + "$");
    }
}
