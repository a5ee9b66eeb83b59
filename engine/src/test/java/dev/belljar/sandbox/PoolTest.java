package dev.belljar.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.ByteSize;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.linux.NativeProvider;
import dev.belljar.testing.Await;
import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** How many real sandboxes the pool keeps. */
class PoolTest {
    private static final Profile BASH = Runtimes.program(
            Language.BASH,
            new Limits(ByteSize.mebibytes(64), 16, 1, List.of(new Limits.Scratch("/tmp", ByteSize.mebibytes(1)))),
            "/tmp");

    private final Watched backend = new Watched();

    @AfterEach
    void close() {
        backend.close();
    }

    @Test
    void aBurstRaisesItUpToItsBoundAndNoSandboxIsLentTwice() throws Exception {
        try (var pool = new Pool(backend, 2, Duration.ofHours(1))) {
            var lent = burst(pool, 3);
            Await.until("three more are ready", () -> backend.alive() == 5);
            lent.addAll(burst(pool, 20));
            Await.until("four times its size are ready", () -> backend.alive() == 8);
            assertThat(lent).doesNotHaveDuplicates();
        }
    }

    @Test
    void aCallerMayLeaveTheLastReadySandboxToAnother() throws Exception {
        try (var pool = new Pool(backend, 2)) {
            pool.fill(BASH);
            Await.until("one is ready, since the second has started", () -> backend.started.size() == 2);
            backend.refilling.acquire();
            try {
                for (int call = 0; call < 4; call++) {
                    pool.take(BASH, true).close();
                }
                int started = backend.started.size();
                pool.take(BASH).close();
                assertThat(backend.started).hasSize(started);
            } finally {
                backend.refilling.release();
            }
        }
    }

    @Test
    void itFallsBackToItsSizeWhenIdle() throws Exception {
        try (var pool = new Pool(backend, 2, Duration.ofMillis(300))) {
            var _ = burst(pool, 6);
            Await.until("it has grown", () -> backend.started.size() > 6 + 2);
            Await.until("the spare ones have gone", () -> backend.alive() == 2);
        }
    }

    @Test
    void itDoesNotGrowNearTheMemoryCap() throws Exception {
        backend.full = true;
        try (var pool = new Pool(backend, 2, Duration.ofHours(1))) {
            var _ = burst(pool, 6);
            Await.until("it has declined to grow", () -> backend.asked && backend.alive() == 2);
            assertThat(backend.started).hasSize(6 + 2);
        }
    }

    /** One such pool serves every memory limit that a caller chooses for the first time. */
    @Test
    void aClosedPoolKeepsNothingOfAProfile() throws Exception {
        var pool = new Pool(backend, 2);
        pool.close();
        var profile = BASH.withLimits(BASH.limits().withMemory(ByteSize.mebibytes(65)));
        var limits = new WeakReference<>(profile.limits());
        pool.take(profile).close();
        profile = BASH;
        pool.take(profile).close();
        try {
            Await.until("the chosen limits are forgotten", () -> {
                System.gc();
                return limits.refersTo(null);
            });
        } finally {
            Reference.reachabilityFence(pool);
        }
        assertThat(backend.started).hasSize(2);
        assertThat(backend.alive()).isZero();
    }

    @Test
    void demandKeepsWhatWasUsedInAPeriodAndDropsTheRest() {
        var demand = new Demand(2);
        for (int miss = 0; miss < 5; miss++) {
            demand.missed();
        }
        demand.endPeriod();
        assertThat(demand.wanted()).isEqualTo(7);
        demand.served(3);
        demand.served(6);
        demand.endPeriod();
        assertThat(demand.wanted()).isEqualTo(4);
        demand.endPeriod();
        assertThat(demand.wanted()).isEqualTo(2);
    }

    /** Takes sandboxes while the pool cannot refill, so that what it lacks does not depend on speed. */
    private List<Sandbox> burst(Pool pool, int calls) throws Exception {
        backend.refilling.acquire();
        pool.fill(BASH);
        var lent = new ArrayList<Sandbox>();
        for (int call = 0; call < calls; call++) {
            try (var lease = pool.take(BASH)) {
                lent.add(lease.sandbox());
            }
        }
        Await.until("the used ones have gone", () -> lent.stream().noneMatch(Sandbox::isAlive));
        backend.refilling.release();
        return lent;
    }

    private static final class Watched implements Backend {
        final List<Guest> started = new CopyOnWriteArrayList<>();
        final Semaphore refilling = new Semaphore(1);
        volatile boolean full;
        volatile boolean asked;

        private final Backend real = new NativeProvider(
                        Optional.empty(),
                        Optional.empty(),
                        Optional.empty(),
                        List.of(),
                        true,
                        Optional.empty(),
                        ByteSize.mebibytes(1024))
                .open(trying -> Sandbox.start(trying, BASH).close());

        long alive() {
            return started.stream().filter(Guest::isAlive).count();
        }

        @Override
        public Guest start(Profile profile) throws IOException {
            if (Thread.currentThread().getName().startsWith("belljar-sandbox")) {
                refilling.acquireUninterruptibly();
                refilling.release();
            }
            var guest = real.start(profile);
            started.add(guest);
            return guest;
        }

        @Override
        public ByteSize totalMemory() {
            return real.totalMemory();
        }

        @Override
        public boolean usesMoreMemoryThan(long bytes) {
            asked = true;
            return full;
        }

        @Override
        public String name() {
            return real.name();
        }

        @Override
        public String image() {
            return real.image();
        }

        @Override
        public List<Protection> protections() {
            return real.protections();
        }

        @Override
        public void close() {
            real.close();
        }
    }
}
