package dev.belljar.upkeep;

import dev.belljar.attest.Receipts;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.core.Version;
import dev.belljar.store.DatabaseFile;
import dev.belljar.store.Store;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.Disk;
import dev.belljar.store.disk.HeldLock;
import dev.belljar.workspace.versions.VersionsAudit;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;

/** Writes one moment of a data directory to a file, while other processes go on using the directory. */
public final class Backup {
    /**
     * A backup that is on disk.
     *
     * @param damage how many faults the data directory had; what they affect is not in the backup
     */
    public record Made(Path file, long bytes, long blobs, boolean hasSigningKey, long damage) {}

    private static final long SIDE_FILES = 1 << 20;

    private final DataDirectory data;
    private final DamageCounter findings;
    private final Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    private long blobs;

    private Backup(DataDirectory data, Findings findings) {
        this.data = data;
        this.findings = new DamageCounter(findings);
    }

    /** The target is a new file or an existing folder. If this throws, no file has been made or replaced. */
    public static Made write(Settings settings, Path target, boolean mayReplace, Findings findings) {
        Archive.requireLocal(settings);
        var backup = new Backup(DataDirectory.existing(settings.get(Options.DATA)), findings);
        try {
            return backup.write(BackupTarget.of(target, backup.data.path(), mayReplace, backup.now));
        } catch (IOException e) {
            throw notMade(target, Text.reason(e), e);
        }
    }

    private Made write(BackupTarget target) throws IOException {
        // The snapshot, its copy in the archive, and SQLite's side files. Later, its errors would blame the wrong disk.
        Disk.requireRoom(target.folder(), 2 * data.database().toFile().length() + SIDE_FILES);
        try (var _ = data.use();
                var stagingFolder = StagingFolder.in(target.folder())) {
            var file = stagingFolder.folder().resolve("archive");
            var snapshot = new DataDirectory(stagingFolder.folder());
            long bytes;
            boolean hasKey;
            boolean pagesAreSound;
            try (var source = Store.asItIs(data.path());
                    var _ = keepBlobs(source);
                    var archive = new ArchiveWriter(file)) {
                boolean copied = addDatabase(source, snapshot, archive);
                hasKey = addKey(archive);
                pagesAreSound = copied && addNamedBlobs(snapshot, archive, target);
                if (!pagesAreSound) {
                    addAllBlobs(archive);
                }
                bytes = archive.finish();
            }
            if (pagesAreSound) {
                checkRuns(snapshot);
            }
            var place = findings.count() == 0 ? target : target.sparingAnEarlierOne(now);
            place.publish(file);
            return new Made(place.file(), bytes, blobs, hasKey, findings.count());
        }
    }

    /** From before the snapshot until the last blob is read, so that a prune removes none that the snapshot names. */
    private static HeldLock keepBlobs(Store source) {
        try {
            return source.blobs().reading()::close;
        } catch (BelljarException e) {
            if (!DatabaseFile.isDamage(e)) {
                throw e;
            }
            return () -> {}; // No prune can open this database either.
        }
    }

    /** False if SQLite could not read it. Its files are then saved byte for byte, for a salvage. */
    private boolean addDatabase(Store source, DataDirectory snapshot, ArchiveWriter archive) throws IOException {
        int format = 0;
        try {
            if (source.file().format() > 0) {
                copy(source, snapshot);
                try (var copy = Store.asItIs(snapshot.path())) {
                    format = copy.file().format();
                }
            }
        } catch (BelljarException e) {
            if (!DatabaseFile.isDamage(e)) {
                throw e;
            }
        }
        archive.begin(new Archive.Header(Archive.FORMAT, format, Version.CURRENT, now.toString()));
        if (format > 0) {
            var _ = archive.add(DataDirectory.DATABASE, snapshot.database(), Optional.empty());
            return true;
        }
        findings.damage("The database is empty or cannot be read. " + Fsck.SALVAGE);
        for (String name : List.of(DataDirectory.DATABASE, DataDirectory.LOG)) {
            if (Disk.isTaken(data.path().resolve(name))) {
                var _ = archive.add(name, data.path().resolve(name), Optional.empty());
            }
        }
        return false;
    }

    /** The store would blame its own disk for a failure, and here it is the target's that is written. */
    private static void copy(Store source, DataDirectory snapshot) throws IOException {
        try {
            source.file().copyTo(snapshot.database());
        } catch (BelljarException e) {
            if (DatabaseFile.isDamage(e) || !(e.getCause() instanceof IOException cause)) {
                throw e;
            }
            throw cause;
        }
    }

    private boolean addKey(ArchiveWriter archive) throws IOException {
        var file = data.path().resolve(Receipts.KEY_FILE);
        if (!Disk.isTaken(file)) {
            return false;
        }
        try {
            if (Copier.size(file) > Archive.MOST_SMALL_FILE) {
                throw new Copier.Unreadable("it is too large for a key");
            }
            var _ = archive.add(Receipts.KEY_FILE, file, Optional.empty());
            return true;
        } catch (Copier.Unreadable e) {
            findings.damage("The signing key cannot be read: " + e.getMessage() + ". A restore makes a new one.");
            return false;
        }
    }

    /** False, with none added, if the database is too damaged to be trusted with the list. */
    private boolean addNamedBlobs(DataDirectory snapshot, ArchiveWriter archive, BackupTarget target)
            throws IOException {
        try (var copy = Store.asItIs(snapshot.path())) {
            var pages = Fsck.damageToPages(copy);
            if (pages.isPresent()) {
                findings.damage(pages.get());
                return false;
            }
            Fsck.checkRows(copy, findings);
            warnIfMirrored(copy, target);
            var contents = new Contents(copy);
            contents.forEach(blob -> {
                try {
                    contents.checkSize(blob, addBlob(blob.sha256(), archive), findings);
                } catch (Copier.Unreadable e) {
                    contents.report(blob.sha256(), String.valueOf(e.getMessage()), findings);
                }
            });
            return true;
        }
    }

    /** Only an earlier backup can mend a chain, so this one must not pass for sound. No prune waits for this. */
    private void checkRuns(DataDirectory snapshot) {
        try (var copy = Store.asItIs(snapshot.path())) {
            if (Fsck.isCurrent(copy)) {
                Fsck.checkRuns(
                        copy,
                        Settings.defaults().with(Options.DATA, snapshot.path().toString()),
                        findings);
            }
        }
    }

    private void addAllBlobs(ArchiveWriter archive) throws IOException {
        for (int number = 0; number < 256; number++) {
            var shard = data.path().resolve(DataDirectory.BLOBS).resolve("%02x".formatted(number));
            for (String sha256 : hashesIn(shard)) {
                try {
                    var _ = addBlob(sha256, archive);
                } catch (Copier.Unreadable e) {
                    findings.damage(DataDirectory.blobName(sha256) + " cannot be read: " + e.getMessage() + ".");
                }
            }
        }
    }

    private List<String> hashesIn(Path shard) {
        if (!Disk.isTaken(shard)) {
            return List.of();
        }
        try (var files = Files.list(shard)) {
            return files.map(file -> String.valueOf(file.getFileName()))
                    .filter(name -> DataDirectory.isSha256(name) && shard.endsWith(name.substring(0, 2)))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            findings.damage(shard + " cannot be listed: " + Text.reason(e) + ".");
            return List.of();
        }
    }

    private long addBlob(String sha256, ArchiveWriter archive) throws IOException {
        if (!DataDirectory.isSha256(sha256)) {
            throw new Copier.Unreadable("that is no hash");
        }
        long size = archive.add(DataDirectory.blobName(sha256), data.blob(sha256), Optional.of(sha256));
        blobs++;
        return size;
    }

    private void warnIfMirrored(Store copy, BackupTarget target) {
        if (copy.file().format() >= VersionsAudit.FIRST_FORMAT) {
            copy.read(handle -> new VersionsAudit(handle).folders()).stream()
                    .filter(folder -> target.folder().toUri().toString().startsWith(folder))
                    .forEach(folder -> findings.note("The backup lies in the folder project "
                            + Text.quote(URI.create(folder).getPath())
                            + ", where sandboxed code can read it. Move it elsewhere."));
        }
    }

    private static BelljarException notMade(Path target, String why, Exception cause) {
        return new BelljarException(
                ErrorCode.UNAVAILABLE,
                "No backup was made at " + Text.quote(target.toString()) + ": " + why + ".",
                cause);
    }
}
