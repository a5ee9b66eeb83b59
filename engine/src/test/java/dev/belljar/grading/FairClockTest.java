package dev.belljar.grading;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.run.Observed;
import dev.belljar.run.ProjectResult;
import dev.belljar.run.RunResult;
import dev.belljar.run.Shortage;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.Limits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A limit of one second on two cores, with a crowd that a test on a shared machine could not otherwise choose. */
class FairClockTest {
    @ParameterizedTest
    @CsvSource({
        "2, TIMEOUT, 1250, 600, OVER_TIME",
        "2, EXIT, 1200, 600, OVER_TIME",
        "2, EXIT, 990, 600, IN_TIME",
        "4, TIMEOUT, 1250, 620, CUT_SHORT",
        "4, TIMEOUT, 1250, 5, OVER_TIME",
        "4, TIMEOUT, 1100, 1000, OVER_TIME",
        "4, EXIT, 1200, 600, IN_TIME",
        "4, EXIT, 1200, 5, OVER_TIME",
        "100, TIMEOUT, 1250, 20, CUT_SHORT"
    })
    void onlyTimeThatMayHaveGoneToOthersIsTakenOff(
            int threads, EndedBy end, long millis, long cpuMillis, FairClock.Reading reading) {
        var samples = new Semaphore(0);
        var contention = new Contention(2, () -> {
            samples.release();
            return threads;
        });
        var clock =
                new FairClock(contention, Duration.ofSeconds(1), new Limits(ByteSize.mebibytes(64), 8, 1, List.of()));
        clock.allowLittleMore();
        var own = new Cancellation();
        assertThat(own.tryBegin()).isTrue();
        var _ = clock.time(own, () -> {
            samples.acquireUninterruptibly(2);
            var run = new RunResult(
                    "",
                    "",
                    false,
                    false,
                    0,
                    end == EndedBy.TIMEOUT,
                    end,
                    millis,
                    cpuMillis,
                    null,
                    "",
                    "",
                    "",
                    List.of());
            return new Observed(ProjectResult.of(run), Shortage.NONE);
        });
        assertThat(clock.reading()).isEqualTo(reading);
    }
}
