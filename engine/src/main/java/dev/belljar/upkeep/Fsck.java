package dev.belljar.upkeep;

import dev.belljar.attest.Receipts;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Text;
import dev.belljar.record.RecordsAudit;
import dev.belljar.record.TotalsAudit;
import dev.belljar.store.DatabaseFile;
import dev.belljar.store.Store;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.DirectorySwap;
import dev.belljar.store.disk.Disk;
import dev.belljar.workspace.versions.VersionsAudit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Checks a store, and changes nothing. Each check sees one moment, so a running server causes no alarm. */
public final class Fsck {
    static final String SALVAGE = "Restore an earlier backup, or salvage the database as docs/backup.md describes.";

    /** The files that nobody else may read, apart from the signing key. */
    static final List<String> PRIVATE = List.of(DataDirectory.DATABASE, DataDirectory.LOG);

    private static final String RESTORE = "`belljar restore --replace` of an earlier backup mends this.";

    /** What was looked at, and how many faults it had. */
    public record Checked(long blobs, long bytes, long damage) {}

    private final Settings settings;
    private final DataDirectory data;
    private final DamageCounter findings;
    private long blobs;
    private long bytes;

    private Fsck(Settings settings, Findings findings) {
        this.settings = settings;
        this.data = new DataDirectory(settings.get(Options.DATA));
        this.findings = new DamageCounter(findings);
    }

    public static Checked check(Settings settings, Findings findings) {
        Store.requireExisting(settings);
        try (var store = Store.asItIs(settings)) {
            return check(store, settings, findings);
        }
    }

    static Checked check(Store store, Settings settings, Findings findings) {
        var fsck = new Fsck(settings, findings);
        try {
            fsck.check(store);
        } catch (IOException e) {
            throw Disk.failure(e);
        }
        return new Checked(fsck.blobs, fsck.bytes, fsck.findings.count());
    }

    /** SQLite's own check. */
    static Optional<String> damageToPages(Store store) {
        List<String> faults;
        try {
            faults = store.file().format() == 0
                    ? List.of("it is empty")
                    : store.file().structuralFaults();
        } catch (BelljarException e) {
            if (!DatabaseFile.isDamage(e)) {
                throw e;
            }
            faults = List.of("SQLite cannot read it");
        }
        return faults.isEmpty()
                ? Optional.empty()
                : Optional.of("The database is damaged: "
                        + Text.visible(String.join("; ", faults).replace('\n', ' ')) + ". " + SALVAGE);
    }

    /** Whether its rows agree with each other. */
    static void checkRows(Store store, Findings findings) {
        String remedy = store.isShared() ? "Restoring the database to an earlier time mends this." : RESTORE;
        Consumer<String> damage = fault -> findings.damage(fault + ". " + remedy);
        store.file().brokenReferences().forEach(damage);
        if (store.file().format() >= VersionsAudit.FIRST_FORMAT) {
            var _ = store.read(handle -> {
                var audit = new VersionsAudit(handle);
                audit.disagreements(damage);
                audit.unsafeRows(damage);
                return audit;
            });
        }
    }

    /** The receipts and the records. The database must be current. */
    static void checkRuns(Store store, Settings settings, Findings findings) {
        new Receipts(store, settings).check(fault -> findings.damage(Text.visible(fault)));
        new RecordsAudit(store)
                .unreadable(fault ->
                        findings.damage(fault + ". `belljar runs prune` removes it, with the records that are older."));
    }

    static boolean isCurrent(Store store) {
        return store.file().format() == DatabaseFile.newestFormat();
    }

    static List<String> wrongTotals(Store store) {
        return store.read(handle -> Stream.concat(
                        new VersionsAudit(handle).wrongTotals().stream(),
                        new TotalsAudit(handle).wrongTotals().stream())
                .toList());
    }

    private void check(Store store) throws IOException {
        var pages = damageToPages(store);
        pages.ifPresent(findings::damage);
        checkModes();
        if (Disk.isTaken(new DirectorySwap(data.path()).staging())) {
            findings.note("A restore was cut short before it changed anything. "
                    + new DirectorySwap(data.path()).staging() + " can be removed.");
        }
        try {
            checkRows(store, findings);
            checkBlobs(store);
            checkRest(store);
        } catch (BelljarException e) {
            if (pages.isEmpty()) {
                throw e;
            }
            findings.note("The damage to the database keeps the rest from being checked.");
        }
    }

    private void checkModes() throws IOException {
        for (String name : PRIVATE) {
            var file = data.path().resolve(name);
            try {
                String mode = PosixFilePermissions.toString(Files.getPosixFilePermissions(file));
                if (!mode.endsWith("------")) {
                    findings.damage(file + " is open to other users: its mode is " + mode
                            + ". `belljar fsck --repair` closes it.");
                }
            } catch (NoSuchFileException e) {
                // The log comes and goes.
            }
        }
    }

    private void checkBlobs(Store store) throws IOException {
        long before = findings.count();
        var contents = new Contents(store);
        contents.forEach(blob -> {
            blobs++;
            bytes += blob.greatestSize();
            var found = Contents.examine(blob.sha256(), store.blobs()::inspect);
            if (found.fault().isPresent()) {
                contents.report(blob.sha256(), found.fault().get(), findings);
            } else {
                contents.checkSize(blob, found.size(), findings);
            }
        });
        if (findings.count() > before) {
            findings.note(
                    "`belljar fsck --repair --from BACKUP` puts back missing and damaged content. Writing the same"
                            + " content to any project again mends it too.");
        }
    }

    private void checkRest(Store store) {
        if (store.file().format() == 0) {
            return;
        }
        if (!isCurrent(store)) {
            findings.note(
                    "The database has an older format, and was left so. Totals, receipts and keys were not checked.");
            return;
        }
        wrongTotals(store).forEach(fault -> findings.damage(fault + ". `belljar fsck --repair` recounts."));
        checkRuns(store, settings, findings);
    }
}
