package dev.belljar.upkeep;

import dev.belljar.attest.Receipts;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.ByteSize;
import dev.belljar.record.TotalsAudit;
import dev.belljar.store.Store;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.Disk;
import dev.belljar.workspace.versions.VersionsAudit;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The repairs that cannot lose anything: modes, totals, and content that is proved by its hash. A server may be running. */
public final class Repair {
    private final DataDirectory data;
    private final Store store;
    private final Contents contents;
    private final Findings findings;

    private Repair(DataDirectory data, Store store, Findings findings) {
        this.data = data;
        this.store = store;
        this.contents = new Contents(store);
        this.findings = findings;
    }

    /** The source is a backup, or another data directory such as the state that a restore set aside. */
    public static void run(Settings settings, Optional<Path> source, Findings findings) {
        Store.requireExisting(settings);
        var data = new DataDirectory(settings.get(Options.DATA));
        try (var store = Store.asItIs(settings)) {
            new Repair(data, store, findings).run(source);
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }

    private void run(Optional<Path> source) throws IOException {
        closeModes();
        // A write to damaged pages could make them worse. The check that follows reports them.
        if (Fsck.damageToPages(store).isPresent() || store.file().format() < VersionsAudit.FIRST_FORMAT) {
            return;
        }
        if (source.isPresent()) {
            try {
                if (Files.isDirectory(source.get())) {
                    takeFromDirectory(DataDirectory.existing(source.get()));
                } else {
                    takeFromArchive(source.get());
                }
            } finally {
                data.giveToOwner(data.path().resolve(DataDirectory.BLOBS));
                data.giveToOwner(data.path().resolve(DataDirectory.INCOMING));
            }
        }
        if (Fsck.isCurrent(store) && !Fsck.wrongTotals(store).isEmpty()) {
            var _ = store.transaction(handle -> {
                new VersionsAudit(handle).recount();
                new TotalsAudit(handle).recount();
                return handle;
            });
            findings.note("Recounted what each account stores.");
        }
    }

    private void closeModes() throws IOException {
        for (String name : Stream.concat(Fsck.PRIVATE.stream(), Stream.of(Receipts.KEY_FILE))
                .toList()) {
            var file = data.path().resolve(name);
            if (Files.isRegularFile(file)
                    && !PosixFilePermissions.toString(Files.getPosixFilePermissions(file))
                            .endsWith("------")) {
                Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
                findings.note("Made " + file + " private."
                        + (name.equals(Receipts.KEY_FILE)
                                ? " If others may have read it, run `belljar signing-key rotate`."
                                : ""));
            }
        }
    }

    private void takeFromDirectory(DataDirectory other) throws IOException {
        contents.forEach(blob -> {
            if (contents.fault(blob.sha256()).isPresent()
                    && Contents.examine(blob.sha256(), other::openBlob).fault().isEmpty()) {
                try (var content = Files.newInputStream(other.blob(blob.sha256()))) {
                    mend(blob.sha256(), content);
                }
            }
        });
    }

    /** Each blob proves itself, so a backup that is damaged further on still gives those before. */
    private void takeFromArchive(Path file) throws IOException {
        try (var archive = new ArchiveReader(file)) {
            var _ = archive.header();
            try {
                for (var entry = archive.next(); entry.isPresent(); entry = archive.next()) {
                    var sha256 = entry.get().blob().orElse("");
                    boolean wanted = !sha256.isEmpty()
                            && isNamed(sha256)
                            && contents.fault(sha256).isPresent();
                    if (wanted) {
                        try (var content = archive.preview(entry.get())) {
                            mend(sha256, content);
                        }
                    }
                    var _ = archive.tryCopy(entry.get(), OutputStream.nullOutputStream());
                }
            } catch (ArchiveReader.Damaged e) {
                findings.note(e.getMessage() + " What was sound in it has been used.");
            }
        }
    }

    private void mend(String sha256, InputStream content) throws IOException {
        try (var intake = store.blobs().intake()) {
            var blob = intake.add(content, new ByteSize(Long.MAX_VALUE));
            if (blob.filter(found -> found.sha256().equals(sha256)).isEmpty()) {
                return;
            }
            intake.sync();
            boolean putBack = store.transaction(handle -> {
                // It may have been erased meanwhile, and must then stay so.
                boolean named = new VersionsAudit(handle).names(sha256);
                intake.publish(handle, named ? List.of(sha256) : List.of());
                return named;
            });
            if (putBack) {
                findings.note("Put back " + store.blobs().place(sha256) + ".");
            }
        }
    }

    private boolean isNamed(String sha256) {
        return store.read(handle -> new VersionsAudit(handle).names(sha256));
    }
}
