package dev.belljar.workspace.checkout;

import dev.belljar.core.Sha256;
import dev.belljar.store.BlobIntake;
import dev.belljar.workspace.folder.Databases;
import dev.belljar.workspace.folder.SqliteImage;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectLimits;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.ProjectHome;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.security.DigestInputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The copies that one run gets of SQLite databases that are open on the host. Each is one file with all that was
 * committed, so a query changes nothing. It is kept until the run ends, since what the run leaves in a log of its own
 * means nothing without it.
 */
final class DatabaseSnapshots implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(DatabaseSnapshots.class);

    record Snapshot(FileChannel file, String sha256, long size) {
        /** Not to be closed. */
        InputStream stream() throws IOException {
            return Channels.newInputStream(file.position(0));
        }
    }

    private final BlobIntake intake;
    private final ProjectLimits limits;
    private final Map<ProjectPath, Snapshot> taken = new HashMap<>();

    DatabaseSnapshots(BlobIntake intake, ProjectLimits limits) {
        this.intake = intake;
        this.limits = limits;
    }

    /** Empty unless the file is such a database. */
    Optional<Snapshot> take(ProjectPath path, ProjectHome.Visit visit) throws IOException {
        var file = has(path) ? Optional.<FileChannel>empty() : visit.snapshot(path, intake);
        if (file.isPresent()) {
            var _ = keep(path, file.get());
        }
        return Optional.ofNullable(taken.get(path));
    }

    boolean has(ProjectPath path) {
        return taken.containsKey(path);
    }

    /**
     * Also where the database was opened on the host during the run. Its main file is then usually still the one that
     * was given, since commits go to the log.
     */
    boolean canMerge(ProjectPath path, Node given, boolean wasWritten, ProjectHome home) {
        if (has(path)) {
            return true;
        }
        try (var visit = home.visit();
                var main = visit.openIfInUse(path).orElse(null)) {
            if (main == null || !Databases.isSqlite(main)) {
                return false;
            }
            var snapshot = intake.scratchFile();
            try {
                var _ = snapshot.transferFrom(main, 0, given.size());
            } catch (IOException e) {
                snapshot.close();
                throw e;
            }
            return keep(path, snapshot).sha256().equals(given.sha256()) || wasWritten;
        } catch (IOException e) {
            return false;
        }
    }

    /**
     * The database as the run has committed it, in one file.
     *
     * @param written what the run wrote, which is in the intake
     */
    BlobIntake.Blob merge(ProjectPath path, Map<ProjectPath, Node> written) throws IOException {
        var main = Optional.ofNullable(written.get(path));
        var journal = Optional.ofNullable(written.get(Databases.side(path, Databases.JOURNAL)));
        var wal = Optional.ofNullable(written.get(Databases.side(path, Databases.WAL)));
        try (var merged = intake.scratchFile();
                var source = main.isPresent()
                        ? intake.open(main.get().sha256())
                        : Objects.requireNonNull(taken.get(path)).file()) {
            var _ = merged.transferFrom(source.position(0), 0, source.size());
            var image = new SqliteImage(merged, limits);
            if (journal.isPresent()) {
                try (var log = intake.open(journal.get().sha256())) {
                    image.rollBack(log);
                }
            }
            if (wal.isPresent()) {
                try (var log = intake.open(wal.get().sha256())) {
                    image.checkpoint(log);
                }
            }
            return intake.add(Channels.newInputStream(merged), limits.fileSize())
                    .orElseThrow(() -> new Obstacle.Met(Obstacle.tooLarge(limits)));
        }
    }

    private Snapshot keep(ProjectPath path, FileChannel file) throws IOException {
        var digest = Sha256.start();
        long size = new DigestInputStream(Channels.newInputStream(file), digest)
                .transferTo(OutputStream.nullOutputStream());
        var snapshot = new Snapshot(file, Sha256.finish(digest), size);
        taken.put(path, snapshot);
        return snapshot;
    }

    @Override
    public void close() {
        for (var snapshot : taken.values()) {
            try {
                snapshot.file().close();
            } catch (IOException e) {
                LOG.debug("The copy has no name, so nothing is left of it", e);
            }
        }
    }
}
