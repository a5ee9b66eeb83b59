package dev.belljar.admission;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RateLimiterTest {
    private final AtomicLong now = new AtomicLong();
    private final RateLimiter rates = new RateLimiter(now::get);

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 7, 20, 60, 1000})
    void theWaitThatIsNamedIsEnoughAndNoSecondTooLong(long rate) {
        for (int call = 0; call < rate; call++) {
            call("one", rate);
        }
        var refusal = catchThrowableOfType(BelljarException.class, () -> call("one", rate));
        assertThat(refusal.code()).isEqualTo(ErrorCode.BUSY);
        assertThat(refusal.retryAfterSeconds()).isEqualTo(Math.ceilDiv(60, rate));
        call("other", rate);

        pass(refusal.retryAfterSeconds() - 1);
        assertThatThrownBy(() -> call("one", rate)).hasMessageEndingWith("Try again in 1 s.");
        pass(1);
        call("one", rate);
    }

    @Test
    void aLoweredRateOwesAtMostOneInterval() {
        for (int call = 0; call < 1000; call++) {
            call("one", 1000);
        }
        assertThatThrownBy(() -> call("one", 6)).hasMessageEndingWith("in 10 s.");
        pass(10);
        call("one", 6);
    }

    @Test
    void callsUnderNoLimitAreNoDebtAndIdleAccountsAreForgotten() {
        for (int call = 0; call < 1000; call++) {
            rates.count("account" + call % 100, Optional::empty);
        }
        call("account1", 1);
        pass(60);
        call("last", 1);
        assertThat(rates.size()).isEqualTo(1);
    }

    private void call(String account, long rate) {
        rates.count(account, () -> Optional.of(rate));
    }

    private void pass(long seconds) {
        now.addAndGet(Duration.ofSeconds(seconds).toNanos());
    }
}
