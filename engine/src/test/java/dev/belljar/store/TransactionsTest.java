package dev.belljar.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.testing.OnEveryStorage;
import dev.belljar.testing.Storage;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jdbi.v3.core.Handle;
import org.junit.jupiter.api.Test;

public class TransactionsTest extends OnEveryStorage {
    @Test
    void failedWorkLeavesNothingAndTheStoreGoesOn() {
        try (var store = Storage.store(data)) {
            assertThatThrownBy(() -> store.transaction(handle -> add(handle, "private") + add(handle, "private")))
                    .isInstanceOf(BelljarException.class)
                    .message()
                    .containsIgnoringCase("unique")
                    .doesNotContain("private");
            assertThatThrownBy(() -> store.transaction(handle -> {
                        add(handle, "refused");
                        throw new BelljarException(ErrorCode.CONFLICT, "No.");
                    }))
                    .hasMessage("No.");
            store.transaction(handle -> add(handle, "b"));
            assertThat(store.read(TransactionsTest::names)).containsExactly("b");
        }
    }

    @Test
    void readsCannotWrite() {
        try (var store = Storage.store(data)) {
            assertThatThrownBy(() -> store.read(handle -> add(handle, "a")))
                    .message()
                    .containsPattern("read-?only");
        }
    }

    @Test
    void aReadSeesOneMoment() {
        try (var store = Storage.store(data)) {
            store.transaction(handle -> add(handle, "a"));
            var seen = store.read(handle -> {
                var first = names(handle);
                store.transaction(other -> add(other, "b"));
                return List.of(first, names(handle));
            });
            assertThat(seen).containsOnly(List.of("a"));
        }
    }

    @Test
    void textIsInTheOrderOfItsBytes() {
        var ordered = List.of("B", "a b", "a.b", "a/b", "a0", "z", "é", "\uFFFD", "😀");
        try (var store = Storage.store(data)) {
            ordered.reversed().forEach(name -> store.transaction(handle -> add(handle, name)));
            assertThat(store.read(TransactionsTest::names)).isEqualTo(ordered);
        }
    }

    @Test
    void aNewerFormatIsRefused() {
        try (var store = Storage.store(data)) {
            store.transaction(handle -> handle.execute("INSERT INTO migrations (version) VALUES (9999)"));
        }
        try (var store = Storage.store(data)) {
            assertThatThrownBy(store::open).hasMessageContainingAll("newer Belljar", "9999");
        }
    }

    @Test
    void writersOfOneAccountAndOfAllTakeTurnsFromTheirFirstStart() throws Exception {
        int starters = 6;
        int each = 15;
        var together = new CyclicBarrier(starters);
        Function<Handle, Integer> next =
                handle -> add(handle, "n" + names(handle).size());
        var starts = IntStream.range(0, starters).<Callable<Integer>>mapToObj(starter -> () -> {
            try (var store = Storage.store(data)) {
                together.await();
                return IntStream.range(0, each)
                        .map(_ -> switch (starter % 3) {
                            case 0 -> store.transaction(next);
                            case 1 -> store.transaction("one", next);
                            default -> store.hastyTransaction(List.of("two", "one"), next);
                        })
                        .sum();
            }
        });
        try (var threads = Executors.newFixedThreadPool(starters)) {
            for (var done : threads.invokeAll(starts.toList())) {
                assertThat(done.get()).isEqualTo(each);
            }
        }
    }

    public static int add(Handle handle, String name) {
        return handle.execute("INSERT INTO accounts (name, created_at) VALUES (?, 0)", name);
    }

    public static List<String> names(Handle handle) {
        return handle.select("SELECT name FROM accounts ORDER BY name")
                .mapTo(String.class)
                .list();
    }
}
