package dev.belljar.workspace;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.store.Store;
import dev.belljar.workspace.checkout.CommitHook;
import dev.belljar.workspace.checkout.Committer;
import dev.belljar.workspace.path.ProjectLimits;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.OpenFile;
import dev.belljar.workspace.versions.ProjectKey;
import dev.belljar.workspace.versions.Pruning;
import dev.belljar.workspace.versions.Quota;
import dev.belljar.workspace.versions.StoredHome;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jdbi.v3.core.Handle;
import org.slf4j.LoggerFactory;

/**
 * The stored files of paused sandboxes and snapshots. Each archive is the one file of a project that no caller can name,
 * so it is charged, checked, backed up, moved and erased with the rest.
 */
public final class SandboxArchives {
    static final String PREFIX = "/";

    private static final ProjectPath FILE = ProjectPath.of("archive");

    /** Removed content is swept once there is so much of it. Less waits for the next prune. */
    private static final long SWEEP_BYTES = ByteSize.mebibytes(256).bytes();

    private static final Duration SWEEP_DELAY = Duration.ofSeconds(5);

    private final Store store;
    private final ProjectLimits limits;
    private final OpenFileShares shares;
    private final AtomicLong unswept = new AtomicLong();

    SandboxArchives(Store store, ProjectLimits limits, OpenFileShares shares) {
        this.store = store;
        this.limits = limits;
        this.shares = shares;
    }

    /**
     * Stores an archive.
     *
     * @param beside writes the row that names it, in the same transaction
     */
    public void write(Caller caller, String id, InputStream content, ByteSize most, Consumer<Handle> beside)
            throws IOException {
        var _ = project(caller, id, most)
                .with((handle, _) -> beside.accept(handle))
                .write(FILE, content);
    }

    public OpenFile open(Caller caller, String id) {
        return project(caller, id, limits.fileSize()).open(FILE, Optional.empty());
    }

    /** Call it in the transaction that stops naming it. */
    public void remove(Handle handle, Caller caller, String id) {
        String project = ProjectKey.of(caller, PREFIX + id).id();
        long size = handle.select("SELECT COALESCE(MAX(size), 0) FROM versions WHERE project = ?", project)
                .mapTo(Long.class)
                .one();
        handle.execute("DELETE FROM versions WHERE project = ?", project);
        handle.execute("DELETE FROM files WHERE project = ?", project);
        handle.execute("DELETE FROM projects WHERE id = ?", project);
        Quota.recount(handle, Optional.of(caller.account()));
        long before = unswept.getAndAdd(size);
        if (before < SWEEP_BYTES && before + size >= SWEEP_BYTES) {
            CompletableFuture.delayedExecutor(SWEEP_DELAY.toSeconds(), TimeUnit.SECONDS, Thread::startVirtualThread)
                    .execute(this::sweep);
        }
    }

    private void sweep() {
        unswept.set(0);
        try {
            var _ = new Pruning(store).sweep();
        } catch (BelljarException e) {
            LoggerFactory.getLogger(SandboxArchives.class).debug("Removed archives stay until the next prune.", e);
        }
    }

    private Project project(Caller caller, String id, ByteSize most) {
        var home = new StoredHome(store, ProjectKey.of(caller, PREFIX + id));
        var roomy = new ProjectLimits(
                most, limits.mirrorSize(), limits.mirrorFiles(), limits.quota(), limits.quotaRecords());
        var committer = new Committer(store, home, caller, roomy, Instant.now());
        return new Project(PREFIX + id, committer, new Pruning(store), shares, () -> {}, CommitHook.none());
    }
}
