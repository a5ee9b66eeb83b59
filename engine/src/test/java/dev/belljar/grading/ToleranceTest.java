package dev.belljar.grading;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.Optional;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ToleranceTest {
    @Timeout(10)
    @ParameterizedTest
    @CsvSource({
        "1e-6, 0.333333333, 0.3333333333333333, 0",
        "1e-6, 0.34, 0.3333333333333333, 1",
        "1e-6, 0, -1e-7, 0",
        "1e-6, 1e9, 1000000999., 0",
        "1e-6, 1e9, 1000001001, 1",
        "0.1, 0.3, .4, 0",
        "0, 1.50, +15E-1, 0",
        "0, 100000000000000000000000001, 100000000000000000000000002, 1",
        "1e-6, 1e400, 2e400, 1",
        "1e-6, 1, 1e99999999, 1",
        "1e-6, 1e-99999999, 0, 0",
        "1e-6, 1, 1e9999999999, 1",
        "1e9, 1, nan, 1",
        "1e9, 1e308, inf, 1",
        "1e9, inf, 1e308, 1",
        "1e9, inf, -inf, 1",
        "1e-6, nan inf -inf, -NaN Infinity -Infinity, 0",
        "1, 1 1 1, 1 0x1 1, 2",
        "1, 1 1 1, 1 1 1f, 3",
        "1, yes 1, Yes 1, 1",
        "1, 1 2, 1.5, 2",
        "1, 1, 1.5 2, 2"
    })
    void numbersMayDifferAbsolutelyOrRelativelyAndWordsMayNot(
            BigDecimal amount, String expected, String actual, long place) {
        assertThat(Compare.TOKENS
                        .firstDifference(expected, actual, Optional.of(new Tolerance(amount)))
                        .orElse(0))
                .isEqualTo(place);
    }
}
