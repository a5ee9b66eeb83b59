package dev.belljar.cli.serve;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import org.junit.jupiter.api.Test;

class ServeCommandTest {
    @Test
    void weakLimitsAreRefusedBeyondLoopbackUnlessAllowed() {
        var serve = new ServeCommand();
        var everywhere = Settings.defaults().with(Options.HOST, "0.0.0.0");
        assertThat(serve.adjust(Settings.defaults()).find(Options.ALLOW_WEAK_LIMITS))
                .isEmpty();
        assertThat(serve.adjust(everywhere).find(Options.ALLOW_WEAK_LIMITS)).contains(false);
        assertThat(serve.adjust(everywhere.with(Options.ALLOW_WEAK_LIMITS, "on"))
                        .find(Options.ALLOW_WEAK_LIMITS))
                .contains(true);
    }
}
