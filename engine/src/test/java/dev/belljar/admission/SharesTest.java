package dev.belljar.admission;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class SharesTest {
    @Test
    void eachAccountLeavesSomeForTheNextAndAllOfItComesBack() {
        var shares = new Shares(64);
        assertThat(shares.tryTake("first", 48)).isTrue();
        assertThat(shares.tryTake("first", 1)).isFalse();
        assertThat(shares.tryTake("second", 13)).isFalse();
        assertThat(shares.tryTake("second", 12)).isTrue();
        assertThat(shares.tryTake("third", 3)).isTrue();
        Map.of("first", 48, "second", 12, "third", 3).forEach(shares::giveBack);
        assertThat(shares).extracting("byAccount").isEqualTo(Map.of());
        assertThat(shares.tryTake("second", 48)).isTrue();
    }

    @Test
    void theTotalForAShareGivesThatShare() {
        for (long share = 1; share < 100; share++) {
            assertThat(Shares.of(Shares.totalFor(share))).isEqualTo(share);
        }
    }
}
