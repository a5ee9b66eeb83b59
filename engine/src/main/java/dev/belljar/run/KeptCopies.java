package dev.belljar.run;

import dev.belljar.core.ByteSize;
import dev.belljar.sandbox.Alarm;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Threads;
import dev.belljar.sandbox.Volume;
import dev.belljar.workspace.checkout.WorkingCopy;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the working copies of large projects between their runs, so that a run costs what has changed. */
final class KeptCopies implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(KeptCopies.class);

    /** A smaller project is sent anew as quickly. */
    private static final int FEW_ENTRIES = 100;

    private static final ByteSize FEW_BYTES = ByteSize.mebibytes(4);

    private static final int MOST_IDLE = 8;
    private static final Duration IDLE_LIMIT = Duration.ofMinutes(5);

    /** A file that a run wrote keeps the kernel from freeing that run's cgroup. */
    private static final int MOST_RUNS = 1000;

    /** What an entry takes beside its content, in the kernel and the keeper; and here. */
    private static final int BYTES_PER_ENTRY = 4096;

    private static final int HEAP_PER_ENTRY = 1024;

    /** For one project, and one run at a time. */
    static final class Kept {
        final String project;
        final Volume volume;
        final WorkingCopy copy = WorkingCopy.forManyRuns();
        private final Limits limits;
        private int runs;

        private Kept(String project, Limits limits, Volume volume) {
            this.project = project;
            this.limits = limits;
            this.volume = volume;
        }
    }

    private final Backend backend;
    private final ByteSize room;

    /** The longest unused first. */
    private final Map<Kept, Alarm> idle = new LinkedHashMap<>();

    private boolean closed;

    /** @param room for all idle ones together */
    KeptCopies(Backend backend, ByteSize room) {
        this.backend = backend;
        this.room = room;
    }

    /** Empty if the work is better done in a sandbox alone. Give it back, or close its volume. */
    Optional<Kept> take(ProjectWork work, Profile profile) {
        if (room.bytes() == 0
                || !backend.hasVolumes()
                || work.readOnly()
                || !work.inputs().isAll()) {
            return Optional.empty();
        }
        String project = work.project().id();
        var found = poll(kept -> kept.project.equals(project) && kept.limits.equals(profile.limits()));
        if (found.isPresent() || !work.project().exceeds(FEW_ENTRIES, FEW_BYTES.bytes())) {
            return found;
        }
        try {
            var like = profile.withPreload(Profile.Preload.MODULES);
            return Optional.of(new Kept(
                    project, profile.limits(), Volume.create(backend, like.withPreload(backend.preload(like)))));
        } catch (IOException e) {
            LOG.debug("No working copy could be kept", e);
            return Optional.empty();
        }
    }

    synchronized void giveBack(Kept kept) {
        idle.put(kept, new Alarm(IDLE_LIMIT, () -> drop(kept::equals)));
        drop(each -> each.equals(kept) && (closed || ++kept.runs >= MOST_RUNS || !fit(List.of(kept))));
        while (!fit(List.copyOf(idle.keySet()))) {
            drop(idle.keySet().iterator().next()::equals);
        }
    }

    /** Returns once their memory is free, and whether there were any. */
    boolean discard(Predicate<String> ofProject) {
        var doomed = remove(kept -> ofProject.test(kept.project));
        doomed.forEach(kept -> kept.volume.close());
        return !doomed.isEmpty();
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        var _ = discard(_ -> true);
    }

    private boolean fit(List<Kept> copies) {
        long entries = copies.stream().mapToLong(kept -> kept.copy.size()).sum();
        long bytes = copies.stream().mapToLong(kept -> kept.copy.bytes()).sum();
        return copies.size() <= MOST_IDLE
                && bytes + entries * BYTES_PER_ENTRY <= room.bytes()
                && entries * HEAP_PER_ENTRY <= Runtime.getRuntime().maxMemory() / 4;
    }

    private synchronized Optional<Kept> poll(Predicate<Kept> wanted) {
        drop(kept -> !kept.volume.files().isAlive());
        var latest = idle.keySet().stream().filter(wanted).reduce((_, later) -> later);
        latest.ifPresent(kept -> remove(kept::equals));
        return latest;
    }

    private void drop(Predicate<Kept> which) {
        remove(which).forEach(kept -> Threads.BLOCKING.execute(kept.volume::close));
    }

    private synchronized List<Kept> remove(Predicate<Kept> which) {
        var removed = idle.keySet().stream().filter(which).toList();
        removed.stream().map(idle::remove).forEach(Alarm::close);
        return removed;
    }
}
