package dev.belljar.store.disk;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DirectorySwapTest {
    @Test
    void cutShortAtAnyStepItIsFinishedByWhoeverComesNext(@TempDir Path scratch) throws IOException {
        int steps = 0;
        for (boolean finished = false; !finished; ) {
            var data = scratch.resolve("data" + steps++);
            fill(data, "old");
            Files.writeString(data.resolve("config.toml"), "mine");
            fill(new DirectorySwap(data).staging(), "new");
            var left = new AtomicInteger(steps);
            try {
                var _ = new DirectorySwap(data, () -> {
                            if (left.decrementAndGet() == 0) {
                                throw new CancellationException();
                            }
                        })
                        .commit();
                finished = true;
            } catch (CancellationException e) {
                assertThat(new DataDirectory(data).hasState()).isTrue();
            }

            assertHolds(data, "new");
            assertThat(data.resolve("config.toml")).hasContent("mine");
            try (var entries = Files.list(data)) {
                var others = entries.filter(
                                each -> each.getFileName().toString().startsWith("re"))
                        .toList();
                assertThat(others).singleElement().asString().contains("replaced-");
                assertHolds(others.getFirst(), "old");
            }
        }
        assertThat(steps).isGreaterThan(9);
    }

    private static void fill(Path data, String mark) throws IOException {
        try (var store = new Store(data)) {
            store.transaction(handle -> handle.execute("INSERT INTO accounts (name, created_at) VALUES (?, 0)", mark));
        }
        Files.writeString(Files.createDirectories(data.resolve("blobs")).resolve(mark), mark);
        Files.writeString(data.resolve("signing-key.pem"), mark);
    }

    private static void assertHolds(Path data, String mark) {
        try (var store = new Store(data)) {
            String name = store.read(handle -> handle.select("SELECT name FROM accounts")
                    .mapTo(String.class)
                    .one());
            assertThat(name).isEqualTo(mark);
        }
        assertThat(data.resolve("blobs").toFile().list()).containsExactly(mark);
        assertThat(data.resolve("signing-key.pem")).hasContent(mark);
    }
}
