package dev.belljar.run;

import dev.belljar.admission.MemoryLedger;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.GuestFailure;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Pool;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Sandbox;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The back end in use and its pool. It is chosen at first need, and again at each need until one is usable. */
public final class SandboxPools implements MemoryLedger.Machine, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SandboxPools.class);

    /** How long a passed run vouches for the back end. */
    private static final Duration RECENT = Duration.ofSeconds(10);

    private static final Duration HEALTH_PATIENCE = Duration.ofSeconds(15);
    private static final Duration INVENTORY_PATIENCE = Duration.ofSeconds(5);

    private static final int SHARE_FOR_COPIES = 8;

    /** The back end that passed a recent real run. */
    public record Health(String backend, String image) {}

    record Supply(Backend backend, Pool pool, MemorySizePools chosen, KeptCopies copies) {}

    private final BackendChooser chooser;
    private final ByteSize totalMemory;
    private final SharedAttempt<Supply> supply = new SharedAttempt<>(this::open);
    private final SharedAttempt<Supply> proof = new SharedAttempt<>(this::prove);
    private final SharedAttempt<Inventory> inventory = new SharedAttempt<>(this::takeInventory);

    private final Map<String, SandboxPools> images = new ConcurrentHashMap<>();
    private final Set<Sandbox> ofOtherImages = ConcurrentHashMap.newKeySet();
    private volatile Optional<Function<String, BackendChooser>> imageChoosers = Optional.empty();
    private List<Profile> warmProfiles = List.of();
    private int poolSize;
    private @Nullable Supply opened;
    private boolean closed;
    private volatile long vouchedUntil = System.nanoTime();

    public SandboxPools(BackendChooser chooser, ByteSize totalMemory) {
        this.totalMemory = totalMemory;
        this.chooser = chooser;
    }

    /** Lets sandboxes that last run on other images, each through the back end that this gives for its name. */
    public void offerImages(Function<String, BackendChooser> choosers) {
        imageChoosers = Optional.of(choosers);
    }

    SandboxPools ofImage(String name) {
        return images.computeIfAbsent(name, _ -> {
            var other = new SandboxPools(imageChoosers.orElseThrow().apply(name), totalMemory);
            synchronized (this) {
                other.pool(Math.min(1, poolSize));
            }
            return other;
        });
    }

    /** Counts another image's sandbox in the total, until the answer is run. */
    Runnable count(Sandbox other) {
        ofOtherImages.add(other);
        return () -> ofOtherImages.remove(other);
    }

    /** Keeps sandboxes ready from now on. Call it before the first run; it returns at once. */
    public void keepWarm(List<Profile> profiles, int size) {
        synchronized (this) {
            warmProfiles = profiles;
            pool(size);
        }
        var _ = inventory.begin();
    }

    /** Keeps sandboxes ready of each kind that has been used. Call it before the first run. */
    public synchronized void pool(int size) {
        poolSize = size;
    }

    /**
     * Makes a real run unless a recent one passed.
     *
     * @throws BelljarException with the reason why none can
     */
    public Health health() {
        opened().map(Supply::pool).filter(Pool::hasDead).ifPresent(_ -> doubt());
        if (System.nanoTime() - vouchedUntil >= 0) {
            proof.forgetValue();
            proof.await(HEALTH_PATIENCE);
        }
        var backend = supply.await(HEALTH_PATIENCE).backend();
        return new Health(backend.name(), backend.image());
    }

    /** Brings up the back end, however long a pull takes, and returns it. */
    public Health setUp() {
        supply.await(new Cancellation());
        var _ = inventory(); // It reports an outdated toolbox.
        return health();
    }

    /** Empty while no back end is usable, or while one is slow to start. */
    public Optional<Inventory> inventory() {
        try {
            return Optional.of(inventory.await(INVENTORY_PATIENCE));
        } catch (BelljarException e) {
            return Optional.empty();
        }
    }

    Supply supply(Cancellation cancellation) {
        return supply.await(cancellation);
    }

    Pool.Lease take(Supply from, Job job, boolean leaveOne) {
        var profile = job.suited();
        return take(from, job.memory().isPresent() ? from.chosen().poolFor(profile) : from.pool(), profile, leaveOne);
    }

    /** Empty if the project is not one whose working copy is kept. */
    Optional<Lease> takeOnKeptCopy(Supply from, Job job, ProjectWork work, PictureScaler scaler) {
        var wanted = job.suited();
        return from.copies().take(work, wanted).flatMap(kept -> {
            try {
                var profile = wanted.withPreload(from.backend().preload(wanted));
                var sandbox = kept.volume.take(profile);
                var contents = new ProjectWorkdir.Contents(kept.copy, Optional.of(kept.volume.files()));
                return Optional.of(new KeptLease(
                        from.copies(), kept, profile, sandbox, new ProjectWorkdir(work, contents, job, scaler)));
            } catch (IOException | BelljarException e) {
                // A sandbox alone meets the cause, if it is still there.
                kept.volume.close();
                return Optional.empty();
            }
        });
    }

    /** Removes what is kept in memory of the projects with these ids. */
    public void forget(Predicate<String> projects) {
        opened().ifPresent(from -> from.copies().discard(projects));
    }

    @Override
    public long totalMemory() {
        return opened().map(from -> from.backend().totalMemory())
                .orElse(totalMemory)
                .bytes();
    }

    @Override
    public boolean usesMoreThan(long bytes) {
        long rest =
                bytes - ofOtherImages.stream().mapToLong(Sandbox::memoryInUse).sum();
        return opened().map(from -> from.backend().usesMoreMemoryThan(rest)).orElse(rest < 0);
    }

    @Override
    public boolean dropCaches() {
        return opened().filter(from -> from.copies().discard(_ -> true)).isPresent();
    }

    private Pool.Lease take(Supply from, Pool pool, Profile profile, boolean leaveOne) {
        try {
            return pool.take(profile, leaveOne);
        } catch (IOException e) {
            throw (e instanceof GuestFailure failure && failure.isInterpreterMissing()) || isTooOld(profile.language())
                    ? Refusals.noInterpreter(from.backend(), profile.language())
                    : unproven(Refusals.noSandbox(e));
        } catch (BelljarException e) {
            throw unproven(e);
        }
    }

    private boolean isTooOld(Language language) {
        return language == Language.NODE
                && inventory()
                        .filter(found -> !found.interpreters().containsKey(language.wireName()))
                        .isPresent();
    }

    void passed() {
        vouchedUntil = System.nanoTime() + RECENT.toNanos();
    }

    /** For a sandbox that died in use. The caller will try again at once, and must not meet the same death. */
    BelljarException failed(BelljarException failure) {
        doubt();
        return unproven(failure);
    }

    private void doubt() {
        vouchedUntil = System.nanoTime();
        opened().map(Supply::pool).ifPresent(Pool::discard);
        opened().map(Supply::chosen).ifPresent(MemorySizePools::discard);
    }

    private synchronized Optional<Supply> opened() {
        return Optional.ofNullable(opened);
    }

    private BelljarException unproven(BelljarException failure) {
        vouchedUntil = System.nanoTime();
        synchronized (this) {
            return closed ? Refusals.closed() : failure;
        }
    }

    @Override
    public void close() {
        images.values().forEach(SandboxPools::close);
        Supply last;
        synchronized (this) {
            closed = true;
            last = opened;
        }
        if (last != null) {
            last.pool().close();
            last.chosen().discard();
            last.copies().close();
            last.backend().close();
        }
    }

    private Supply open() {
        var backend = chooser.choose();
        synchronized (this) {
            if (!closed) {
                var pool = new Pool(backend, poolSize);
                warmProfiles.forEach(pool::warm);
                var copies = new KeptCopies(
                        backend, new ByteSize(poolSize > 0 ? totalMemory.bytes() / SHARE_FOR_COPIES : 0));
                opened = new Supply(backend, pool, new MemorySizePools(backend, poolSize), copies);
                passed();
                return opened;
            }
        }
        backend.close();
        throw Refusals.closed();
    }

    private Supply prove() {
        var current = supply(new Cancellation());
        try {
            chooser.trials().prove(current.backend(), Language.PYTHON);
        } catch (IOException e) {
            throw unproven(Refusals.noSandbox(e));
        }
        passed();
        current.pool().refill();
        return current;
    }

    private Inventory takeInventory() {
        try {
            var backend = supply(new Cancellation()).backend();
            var taken = chooser.trials().inventory(backend);
            taken.outdated(backend.image()).ifPresent(old -> LOG.warn("{} {}", old.detail(), old.remedy()));
            return taken;
        } catch (IOException e) {
            throw Refusals.noSandbox(e);
        }
    }
}
