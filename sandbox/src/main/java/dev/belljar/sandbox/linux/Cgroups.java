package dev.belljar.sandbox.linux;

import dev.belljar.core.ByteSize;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * The parent of one back end's cgroups, beneath Belljar's own. It caps all sandboxes together. Its owner holds a lock on
 * it, which the kernel drops however the owner ends: that is how a later start tells a dead owner's from a live one's.
 */
final class Cgroups implements AutoCloseable {
    private static final String PREFIX = "belljar-";
    private static final String NAME = PREFIX + "[0-9a-f]{32}";
    private static final int LOCK_EXCLUSIVE_NOW = 2 | 4;
    private static final int CLAIM_ATTEMPTS = 5;

    /** The back ends of one JVM share its cgroup: one must not step out of the leaf while another is settling in. */
    private static final Object MOVING = new Object();

    private final OwnCgroup own;
    private final Cgroup parent;
    private final List<Descriptor> locks;
    private final ByteSize totalMemory;
    private final String obstacle;
    private final AtomicLong children = new AtomicLong();

    private Cgroups(OwnCgroup own, Cgroup parent, List<Descriptor> locks, ByteSize totalMemory, String obstacle) {
        this.own = own;
        this.parent = parent;
        this.locks = locks;
        this.totalMemory = totalMemory;
        this.obstacle = obstacle;
    }

    /** Never fails: what cannot be had shows in {@link #controls} and {@link #obstacle}. */
    static Cgroups open(Machine machine, int uid, ByteSize totalMemory) {
        var own = new OwnCgroup(machine, ProcessHandle.current().pid());
        synchronized (MOVING) {
            try {
                var systemd = new SystemdScope(own, uid);
                var base = systemd.isNeededDespiteAccess() ? Cgroup.NONE : own.prepare();
                if (base.folders().isEmpty() && own.isUnified()) {
                    systemd.enter();
                    base = own.prepare();
                }
                for (var folder : base.distinctFolders()) {
                    sweep(folder);
                }
                return claim(own, base, totalMemory);
            } catch (IOException e) {
                return new Cgroups(own, Cgroup.NONE, List.of(), totalMemory, String.valueOf(e.getMessage()));
            }
        }
    }

    boolean controls(Controller controller) {
        return parent.folders().containsKey(controller);
    }

    /** Why a controller is not there. */
    String obstacle() {
        return obstacle;
    }

    boolean isUnified() {
        return own.isUnified();
    }

    boolean isInContainer() {
        return own.machine().isContainer();
    }

    boolean swapEscapes() {
        return controls(Controller.MEMORY)
                && !parent.canLimitSwap()
                && own.machine().read("/proc/swaps").lines().count() > 1;
    }

    ByteSize totalMemory() {
        return totalMemory;
    }

    /** A name for one sandbox's cgroup, which is not yet made. */
    Cgroup child() {
        return parent.child("sandbox-" + children.incrementAndGet());
    }

    boolean usesMoreMemoryThan(long bytes) {
        return parent.usesMoreMemoryThan(bytes);
    }

    @Override
    public void close() {
        parent.remove();
        locks.forEach(Descriptor::close);
        synchronized (MOVING) {
            own.restore();
        }
    }

    private static Cgroups claim(OwnCgroup own, Cgroup base, ByteSize totalMemory) throws IOException {
        for (int attempt = 1; ; attempt++) {
            var parent = base.child(PREFIX + UUID.randomUUID().toString().replace("-", ""));
            var locks = new ArrayList<Descriptor>();
            try {
                parent.create();
                for (var folder : parent.distinctFolders()) {
                    // Another Belljar's sweep may take the folder in the moment before it is locked.
                    locks.add(lock(folder).orElseThrow(() -> new IOException(folder + " cannot be locked")));
                }
                cap(own.machine(), parent, totalMemory);
                return new Cgroups(own, parent, locks, totalMemory, "it may not make cgroups with that controller");
            } catch (IOException e) {
                parent.remove();
                locks.forEach(Descriptor::close);
                if (attempt == CLAIM_ATTEMPTS) {
                    throw new IOException("making a cgroup failed (" + e + ")", e);
                }
            }
        }
    }

    private static void cap(Machine machine, Cgroup parent, ByteSize totalMemory) throws IOException {
        if (parent.unified()) {
            OwnCgroup.handDown(parent);
        } else {
            // Both are inherited, and an ancestor may have them the other way.
            parent.write(Controller.MEMORY, "memory.use_hierarchy", "1");
            parent.write(Controller.MEMORY, "memory.oom_control", "0");
        }
        parent.limitMemory(totalMemory);
        // The rest is for the machine, and for Belljar's own threads under a cap such as systemd's TasksMax.
        var ofMachine = machine.read("/proc/sys/kernel/pid_max").lines().map(pids -> Long.parseLong(pids) / 2);
        var ofAncestors = Optional.ofNullable(parent.folders().get(Controller.PIDS))
                .flatMap(OwnCgroup::processLimitAbove)
                .map(pids -> pids * 3 / 4);
        var processes = Stream.concat(ofMachine, ofAncestors.stream()).min(Long::compare);
        if (processes.isPresent()) {
            parent.limitProcesses(processes.get());
        }
    }

    /** A dead owner's processes have died with it, so only empty cgroups are left to remove. */
    private static void sweep(Path base) throws IOException {
        for (var parent : subfolders(base)) {
            var lock = parent.getFileName().toString().matches(NAME) ? lock(parent) : Optional.<Descriptor>empty();
            if (lock.isPresent()) {
                try (var _ = lock.get()) {
                    subfolders(parent).forEach(Cgroup::remove);
                    Cgroup.remove(parent);
                } catch (IOException e) {
                    // Another start has just swept it.
                }
            }
        }
    }

    /** Empty if the folder is locked, is another user's, or has been removed. */
    private static Optional<Descriptor> lock(Path folder) {
        Descriptor descriptor = null;
        try {
            descriptor = Descriptor.open(folder, Descriptor.READ_ONLY);
            Libc.call("flock", descriptor.number(), LOCK_EXCLUSIVE_NOW);
            if (Files.isWritable(folder)) {
                return Optional.of(descriptor);
            }
        } catch (IOException e) {
            // As above.
        }
        if (descriptor != null) {
            descriptor.close();
        }
        return Optional.empty();
    }

    private static List<Path> subfolders(Path folder) throws IOException {
        try (var listing = Files.list(folder)) {
            return listing.filter(Files::isDirectory).toList();
        }
    }
}
