package dev.belljar.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Cli;
import dev.belljar.testing.Commands;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The console in Firefox, and behind HAProxy. */
@Tag("slow")
@Tag("toolbox")
class SlowBrowserTest {
    private static final String NODE = Cli.ROOT.resolve(".cache/node").toString();
    private static final String SUITES =
            Cli.ROOT.resolve("app/src/test/browser/all.js").toString();

    @Test
    void theMainFlowPassesInFirefox() throws IOException {
        String names = "--test-name-pattern=a newcomer|Stop sets a run|Back, a reload";

        assertThat(Commands.output(List.of(NODE, "--test-reporter=tap", names, SUITES, "--firefox")))
                .contains("# pass 3\n# fail 0\n# cancelled 0\n");
    }

    @Test
    void stopWorksBehindHaProxy() throws IOException {
        assertThat(Commands.output(List.of(NODE, "--test-reporter=tap", SUITES, "haproxy")))
                .contains("# pass 1\n# fail 0\n# cancelled 0\n");
    }
}
