package dev.belljar.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Native only, since Docker's own filter would hide a missing entry. IsolationTest shows that this one is there too. */
class SeccompFilterTest {
    @ParameterizedTest
    @EnumSource(names = {"FORKED", "SEPARATE"})
    void everyEntryIsTriedAndRefusesExactlyWhatItShould(Jar.Kind kind) {
        String programs = Json.MAPPER.valueToTree(SeccompFilter.BY_MACHINE).toString();
        try (var jar = new Jar(kind.settings())) {
            var run =
                    jar.run(Map.of("language", "python", "code", Jar.resource("filter_entries.py"), "stdin", programs));
            assertThat(run.stdout().lines()).as(run.stderr()).containsExactly("aarch64 checked", "x86_64 checked");
        }
    }
}
