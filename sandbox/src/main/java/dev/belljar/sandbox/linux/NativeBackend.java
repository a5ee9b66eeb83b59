package dev.belljar.sandbox.linux;

import dev.belljar.core.ByteSize;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.Guest;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Profile.Preload;
import dev.belljar.sandbox.Protection;
import java.io.IOException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Makes each sandbox in a cgroup of its own, by a fork of the template or by a bubblewrap of its own. */
final class NativeBackend implements Backend {
    private static final Duration TEMPLATE_DEATH = Duration.ofSeconds(2);

    @FunctionalInterface
    private interface Birth {
        void of(NativeGuest guest) throws IOException;
    }

    private final Bubblewrap bubblewrap;
    private final Cgroups cgroups;
    private final Start start;
    private final List<Protection> protections;
    private final Set<Guest.Duty> duties = EnumSet.noneOf(Guest.Duty.class);
    private final Templates templates = new Templates(this::launchTemplate);

    private final Set<NativeGuest> live = new HashSet<>();
    private boolean closed;

    /** Read at first need, since most runs have no receipt. */
    private volatile Optional<String> digest = Optional.empty();

    /** Takes over the cgroups and bubblewrap's spawner. */
    NativeBackend(Bubblewrap bubblewrap, Cgroups cgroups, Start start, List<Protection> protections) {
        this.bubblewrap = bubblewrap;
        this.cgroups = cgroups;
        this.start = start;
        this.protections = protections;
        if (start != Start.BARE) {
            duties.add(Guest.Duty.MOUNT);
        }
        if (!cgroups.controls(Controller.MEMORY) || !cgroups.controls(Controller.PIDS)) {
            duties.add(Guest.Duty.RLIMITS);
        }
    }

    @Override
    public String name() {
        return "native";
    }

    @Override
    public String image() {
        return bubblewrap.view().name();
    }

    @Override
    public Optional<String> imageDigest() {
        if (digest.isEmpty()) {
            digest = bubblewrap.view().digest().get();
        }
        return digest;
    }

    @Override
    public List<Protection> protections() {
        return protections;
    }

    @Override
    public Guest start(Profile profile) throws IOException {
        var limits = profile.limits();
        if (start != Start.FORKED) {
            return start(Optional.of(limits), guest -> guest.launch(bubblewrap, start, limits));
        }
        // Only its cgroup can tell what a lone worker uses, and has left running.
        boolean alone = profile.use() == Profile.Use.PROGRAM
                && cgroups.controls(Controller.PIDS)
                && cgroups.controls(Controller.CPUACCT);
        var loaded = profile.preload() == Preload.LIBRARIES
                ? templates.withLibraries(profile)
                : Optional.<NativeGuest>empty();
        var template = loaded.isPresent() ? loaded.get() : templates.small(profile);
        try {
            return start(Optional.of(limits), guest -> guest.forkFrom(template, alone));
        } catch (IOException e) {
            // A template that is being killed looks alive until its last fork has gone.
            if (!template.hasEnded(TEMPLATE_DEATH)) {
                throw e;
            }
            var replacement = templates.small(profile);
            return start(Optional.of(limits), guest -> guest.forkFrom(replacement, alone));
        }
    }

    @Override
    public Preload preload(Profile profile) {
        if (start != Start.FORKED) {
            return Preload.NOTHING;
        }
        boolean lacking = profile.preload() == Preload.LIBRARIES
                && templates.withLibraries(profile).isEmpty();
        return lacking ? Preload.MODULES : profile.preload();
    }

    private NativeGuest start(Optional<Limits> limits, Birth birth) throws IOException {
        var guest = newGuest();
        try {
            guest.makeCgroup(limits);
            birth.of(guest);
            return guest;
        } catch (IOException | RuntimeException e) {
            guest.close();
            throw e;
        }
    }

    @Override
    public boolean hasLayers() {
        return start != Start.BARE;
    }

    /** Without a fork, each run would wait for a sandbox longer than most projects take to copy. */
    @Override
    public boolean hasVolumes() {
        return start == Start.FORKED;
    }

    @Override
    public ByteSize totalMemory() {
        return cgroups.totalMemory();
    }

    @Override
    public boolean usesMoreMemoryThan(long bytes) {
        return cgroups.usesMoreMemoryThan(bytes);
    }

    /** A second caller waits for the first, so that a JVM on its way out leaves no cgroup. */
    @Override
    public synchronized void close() {
        List<NativeGuest> left;
        synchronized (live) {
            closed = true;
            left = List.copyOf(live);
        }
        left.forEach(NativeGuest::kill);
        left.forEach(NativeGuest::close);
        bubblewrap.spawner().close();
        cgroups.close();
    }

    private NativeGuest newGuest() throws IOException {
        synchronized (live) {
            if (closed) {
                throw new IOException("the back end has been closed");
            }
            var guest = new NativeGuest(UnixSocket.pair(), cgroups.child(), duties, this::forget);
            live.add(guest);
            return guest;
        }
    }

    private void forget(NativeGuest guest) {
        synchronized (live) {
            live.remove(guest);
        }
    }

    private NativeGuest launchTemplate(Limits limits) throws IOException {
        return start(Optional.empty(), template -> template.launch(bubblewrap, Start.FORKED, limits));
    }
}
