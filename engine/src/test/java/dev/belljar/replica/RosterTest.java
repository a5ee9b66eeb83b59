package dev.belljar.replica;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.store.Store;
import dev.belljar.testing.Await;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RosterTest {
    private static final Replica JUDGE = new Replica("judge", "127.0.0.1:1", "fingerprint", 0);
    private static final Replica OTHER = new Replica("other", "127.0.0.1:2", "fingerprint", 0);
    private static final Duration MOMENT = Duration.ofMillis(200);

    @AutoClose
    private Store store;

    private Roster judge;
    private Roster other;

    @BeforeEach
    void bothJoin(@TempDir Path data) {
        store = new Store(data);
        judge = new Roster(store, JUDGE);
        other = new Roster(store, OTHER);
        other.renew();
    }

    @Test
    void oneThatHasJustReachedTheDatabaseStrikesNobodyOff() {
        stamp(0);
        judge.renew();
        assertThat(judge.strikeOffTheSilent()).isEmpty();
        assertThat(judge.find("other")).isPresent();
    }

    @Test
    void onlyTheSilentAreStruckOffAndTheyMayComeBack() throws Exception {
        judge.renew();
        long began = System.nanoTime();
        Await.until("the judge has been heard for a moment", () -> System.nanoTime() - began > MOMENT.toNanos());
        judge.renew();
        stamp(Long.MAX_VALUE);
        assertThat(judge.strikeOff(OTHER, MOMENT)).isFalse();

        stamp(0);
        Await.until("it is struck off", () -> {
            judge.renew();
            return judge.strikeOff(OTHER, MOMENT);
        });
        assertThat(judge.others()).isEmpty();
        other.renew();
        assertThat(judge.others()).extracting(Replica::id).containsExactly("other");
    }

    @Test
    void oneThatHasLeftStaysAway() {
        other.leave();
        other.renew();
        assertThat(judge.others()).isEmpty();
    }

    private void stamp(long time) {
        store.transaction(handle -> handle.execute("UPDATE replicas SET renewed_at = ? WHERE id = 'other'", time));
    }
}
