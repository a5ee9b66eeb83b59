package dev.belljar.account;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeysTest {
    @Test
    void eachKeyNamesItsOwnAccountAndNothingElseIsAKey(@TempDir Path data) {
        try (var store = new Store(data)) {
            var keys = new Keys(store);
            var made = List.of(
                    keys.create("one", Scope.TOOLS),
                    keys.create("one", Scope.TOOLS),
                    keys.create("two@example.com", Scope.TOOLS));
            assertThat(made).doesNotHaveDuplicates().allMatch(key -> key.matches("belljar_[0-9a-f]{64}"));
            assertThat(made)
                    .map(key -> keys.find(key).orElseThrow().account())
                    .containsExactly("one", "one", "two@example.com");

            String stored = store.read(handle -> handle.select("SELECT sha256 FROM api_keys")
                    .mapTo(String.class)
                    .first());
            for (String wrong : List.of("", stored, made.getFirst() + "0", "' OR ''='")) {
                assertThat(keys.find(wrong)).isEmpty();
            }
        }
    }

    @Test
    void keysAreNotStored(@TempDir Path data) throws IOException {
        String key;
        try (var store = new Store(data)) {
            key = new Keys(store).create("findable", Scope.TOOLS);
        }
        assertThat(Files.readString(data.resolve("belljar.db"), ISO_8859_1))
                .contains("findable")
                .doesNotContain(key.substring(key.length() - 16));
    }

    @Test
    void aBadAccountNameIsRefusedBeforeAnythingIsMade(@TempDir Path data) {
        try (var store = new Store(data)) {
            for (String name : List.of("", "..", "a/b", "a b", "a\n", "-a", "é", "a".repeat(65))) {
                assertThatThrownBy(() -> new Keys(store).create(name, Scope.TOOLS))
                        .hasMessageContaining("1 to 64");
            }
        }
        assertThat(data).isEmptyDirectory();
    }
}
