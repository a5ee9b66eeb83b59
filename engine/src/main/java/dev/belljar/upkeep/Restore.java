package dev.belljar.upkeep;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.DirectorySwap;
import dev.belljar.store.disk.Disk;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Gatherers;

/**
 * Makes a backup the state of a data directory. The archive is read once without a write, and again into a staging
 * folder, where the state is checked and brought up to date. Only then does it take the old one's place.
 */
public final class Restore {
    private static final Set<String> KEPT = Set.of("images", "lost+found");
    private static final int FLUSHED_TOGETHER = 1024;

    /** An archive that is whole and unaltered. */
    public record Verified(String createdAt, long blobs, long bytes) {}

    /**
     * A restore that is on disk.
     *
     * @param setAside where the state that was there has gone
     * @param damage how many faults the data had when it was backed up
     */
    public record Done(Verified backup, Optional<Path> setAside, long damage) {}

    private Restore() {}

    /** Reads all of an archive, and writes nothing. */
    public static Verified verify(Path file) {
        try (var archive = new ArchiveReader(file)) {
            var header = archive.header();
            long blobs = 0;
            long bytes = 0;
            for (var entry = archive.next(); entry.isPresent(); entry = archive.next()) {
                archive.copy(entry.get(), OutputStream.nullOutputStream());
                blobs += entry.get().blob().isPresent() ? 1 : 0;
                bytes += entry.get().size();
            }
            return new Verified(header.createdAt(), blobs, bytes);
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }

    /** Without {@code mayReplace}, the directory must be absent or hold nothing but images. */
    public static Done run(Settings settings, Path file, boolean mayReplace, Findings findings) {
        Archive.requireLocal(settings);
        var data = new DataDirectory(settings.get(Options.DATA));
        try {
            // These two come again under the lock. Here they spare the wait for a large archive.
            if (data.hasState()) {
                data.claim().close();
            }
            requireVacant(data, mayReplace);
            var backup = verify(file);
            try (var _ = data.claim()) {
                requireVacant(data, mayReplace);
                return replace(settings, data, file, backup, findings);
            }
        } catch (IOException e) {
            String state = new DirectorySwap(data.path()).isUnderWay()
                    ? "The next Belljar command on it finishes the restore, once that is mended."
                    : "Its state is as it was.";
            throw new BelljarException(
                    ErrorCode.UNAVAILABLE,
                    "The backup could not be restored to "
                            + Text.quote(data.path().toString()) + ": " + Text.reason(e) + ". " + state,
                    e);
        }
    }

    private static Done replace(Settings settings, DataDirectory data, Path file, Verified backup, Findings findings)
            throws IOException {
        var swap = new DirectorySwap(data.path());
        var staging = swap.staging();
        Disk.removeTree(staging);
        Disk.requireRoom(data.path(), backup.bytes() + data.database().toFile().length());
        try {
            unpack(file, Files.createDirectory(staging, Disk.PRIVATE_FOLDER));
            var revival = new RestoreFixups(settings, data, staging);
            var warnings = revival.prepare();
            long damage = Fsck.check(revival.settings(), findings).damage();
            data.giveToOwner(staging);
            flush(staging);
            // Before the swap, after which a kill would leave them unsaid.
            warnings.forEach(findings::note);
            return new Done(backup, swap.commit(), damage);
        } finally {
            Disk.removeTree(staging);
        }
    }

    /** All is checked again, since the file may have changed. */
    private static void unpack(Path file, Path staging) throws IOException {
        try (var archive = new ArchiveReader(file)) {
            var _ = archive.header();
            for (var entry = archive.next(); entry.isPresent(); entry = archive.next()) {
                var target = staging.resolve(entry.get().name());
                Files.createDirectories(target.resolveSibling(""), Disk.PRIVATE_FOLDER);
                try (var channel = Files.newByteChannel(target, Set.of(CREATE_NEW, WRITE), Disk.PRIVATE_FILE)) {
                    archive.copy(entry.get(), Channels.newOutputStream(channel));
                }
            }
        }
    }

    private static void flush(Path staging) throws IOException {
        try (var paths = Files.walk(staging)) {
            for (var batches = paths.gather(Gatherers.windowFixed(FLUSHED_TOGETHER))
                            .iterator();
                    batches.hasNext(); ) {
                Disk.flush(batches.next());
            }
        }
    }

    private static void requireVacant(DataDirectory data, boolean mayReplace) throws IOException {
        if (mayReplace || !Files.isDirectory(data.path())) {
            return;
        }
        try (var entries = Files.list(data.path())) {
            if (entries.map(entry -> String.valueOf(entry.getFileName()))
                    .anyMatch(name -> !KEPT.contains(name) && !DirectorySwap.isLitter(name))) {
                throw new BelljarException(
                        ErrorCode.CONFLICT,
                        "The data directory " + Text.quote(data.path().toString()) + " is not empty. Name another with"
                                + " --data, or pass --replace to set its state aside. Nothing was changed.");
            }
        }
    }
}
