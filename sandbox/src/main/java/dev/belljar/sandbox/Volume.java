package dev.belljar.sandbox;

import java.io.IOException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A working directory that outlasts its runs, for one owner and one run at a time. A sandbox in which no code ever runs
 * stages and collects its files. Each run still gets a sandbox of its own, which mounts it before it is confined.
 */
public final class Volume implements AutoCloseable {
    private record Next(Profile profile, CompletableFuture<Optional<Sandbox>> sandbox) {}

    private final Backend backend;
    private final Object passing = new Object();
    private Optional<Guest.DetachedMount> mount = Optional.empty();
    private @Nullable Sandbox keeper;
    private @Nullable Next next;

    private Volume(Backend backend) {
        this.backend = backend;
    }

    /** An empty one, for runs with the profile's limits. */
    public static Volume create(Backend backend, Profile like) throws IOException {
        var volume = new Volume(backend);
        try {
            volume.keeper = Sandbox.start(backend, like.withUse(Profile.Use.VOLUME), Optional.of(volume));
            return volume;
        } catch (IOException | RuntimeException e) {
            volume.close();
            throw e;
        }
    }

    /** For staging and collecting, while no run has the volume or once all its processes have ended. */
    public Sandbox files() {
        return Objects.requireNonNull(keeper);
    }

    /** A sandbox that no code has used, with this as its working directory. The caller closes it. */
    public Sandbox take(Profile profile) throws IOException {
        var prepared = next;
        next = null;
        var ready = prepared == null ? null : prepared.sandbox().join().orElse(null);
        if (prepared != null && ready != null) {
            if (prepared.profile().equals(profile) && ready.isAlive()) {
                return ready;
            }
            Threads.BLOCKING.execute(ready::close);
        }
        return Sandbox.start(backend, profile, Optional.of(this));
    }

    /** Begins to make the next run's sandbox ready. */
    public void prepare(Profile profile) {
        next = new Next(
                profile,
                CompletableFuture.supplyAsync(
                        () -> {
                            try {
                                return Optional.of(Sandbox.start(backend, profile, Optional.of(this)));
                            } catch (IOException | RuntimeException metAgainByTheNextRun) {
                                return Optional.empty();
                            }
                        },
                        Threads.BLOCKING));
    }

    /** After a failure there is no mount, and every later start fails too. */
    void passThrough(Guest guest) throws IOException {
        synchronized (passing) {
            if (keeper != null && mount.isEmpty()) {
                throw new IOException("the volume is lost");
            }
            try (var spent = mount.orElse(null)) {
                mount = Optional.empty();
                mount = Optional.of(guest.exchangeMount(Optional.ofNullable(spent)));
            }
        }
    }

    @Override
    public void close() {
        if (next != null) {
            next.sandbox().join().ifPresent(Sandbox::close);
        }
        if (keeper != null) {
            keeper.close();
        }
        synchronized (passing) {
            mount.ifPresent(Guest.DetachedMount::close);
            mount = Optional.empty();
        }
    }
}
