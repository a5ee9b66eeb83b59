package dev.belljar.upkeep;

import dev.belljar.account.Keys;
import dev.belljar.attest.Receipts;
import dev.belljar.config.Options;
import dev.belljar.config.ReceiptOptions;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.store.DatabaseFile;
import dev.belljar.store.Store;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.Disk;
import dev.belljar.workspace.versions.VersionsAudit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Makes an unpacked backup fit to be served today: what was true at its moment may no longer be. */
final class RestoreFixups {
    private final boolean keyIsSupplied;
    private final DataDirectory replaced;
    private final Path staging;
    private final List<String> warnings = new ArrayList<>();

    RestoreFixups(Settings given, DataDirectory replaced, Path staging) {
        this.keyIsSupplied = given.find(ReceiptOptions.SIGNING_KEY).isPresent();
        this.replaced = replaced;
        this.staging = staging;
    }

    /** Those of the staged state. They name no key of the operator's, so only Belljar's own is ever touched. */
    Settings settings() {
        return Settings.defaults().with(Options.DATA, staging.toString());
    }

    /** Returns what the operator must be told. */
    List<String> prepare() throws IOException {
        requireHarmless();
        try (var store = Store.staged(staging)) {
            var receipts = new Receipts(store, settings());
            forgetWhatWasUnderWay(store);
            boolean carried = carryOver(store);
            warnings.add(
                    (carried ? "" : "API keys that were revoked since the backup work again: see `belljar keys ls`. ")
                            + "Projects and users that were erased since the backup are back, and must be erased again.");
            warnings.add(
                    "Runs, usage and Idempotency-Keys since the backup are forgotten, so a call that is retried runs again.");
            rotate(receipts);
        }
        return warnings;
    }

    /** Belljar believes its own database, and this one has come from outside. No migration has run on it yet. */
    private void requireHarmless() {
        Consumer<String> refuse = why -> {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT, "The backup cannot be restored, and nothing was changed. " + why);
        };
        try (var store = Store.asItIs(staging)) {
            Fsck.damageToPages(store).ifPresent(refuse);
            store.file()
                    .programs()
                    .forEach(name -> refuse.accept(
                            "Its database has a trigger, view or virtual table that Belljar did not make: "
                                    + Text.quote(name) + "."));
            if (store.file().format() >= VersionsAudit.FIRST_FORMAT) {
                var _ = store.read(handle -> {
                    new VersionsAudit(handle).unsafeRows(fault -> refuse.accept(fault + "."));
                    return handle;
                });
            }
        }
    }

    private void forgetWhatWasUnderWay(Store store) {
        int writes = store.transaction(handle -> {
            // One that was open at the backup may have been spent since.
            handle.execute("DELETE FROM approvals");
            return new VersionsAudit(handle).abandonPendingWrites();
        });
        if (writes > 0) {
            warnings.add("Writes to real folders that were under way at the backup are dropped (" + writes
                    + "), since the folders may be newer. Their versions are kept.");
        }
    }

    /** From a copy, since to open the old state could upgrade it or, if it is damaged, make it worse. */
    private boolean carryOver(Store store) throws IOException {
        if (!Files.isRegularFile(replaced.database())) {
            return false;
        }
        var copy = Files.createDirectory(staging.resolve("replaced"), Disk.PRIVATE_FOLDER);
        try (var old = new Store(copy)) {
            if (!copyDatabase(copy)) {
                return false;
            }
            // Each by itself, as damage may have spared one of the two tables.
            var _ = salvage("published signing keys", () -> adoptPublicKeys(old, store));
            return salvage("revocations", () -> {
                int revoked = new Keys(store).adoptRevocationsOf(old);
                if (revoked > 0) {
                    warnings.add("API keys that were revoked since the backup stay revoked (" + revoked + ").");
                }
            });
        } finally {
            Disk.removeTree(copy);
        }
    }

    /** So that receipts issued since the backup still verify. */
    private static void adoptPublicKeys(Store old, Store store) {
        var keys = old.read(
                handle -> handle.select("SELECT * FROM signing_keys").mapToMap().list());
        var _ = store.transaction(handle -> keys.stream()
                .mapToInt(key -> handle.createUpdate("INSERT INTO signing_keys (kid, x, supplied, created_at)"
                                + " VALUES (:kid, :x, :supplied, :created_at) ON CONFLICT (kid) DO NOTHING")
                        .bindMap(key)
                        .execute())
                .sum());
    }

    private boolean copyDatabase(Path copy) throws IOException {
        var copier = new Copier();
        for (String name : List.of(DataDirectory.DATABASE, DataDirectory.LOG)) {
            var file = replaced.path().resolve(name);
            if (Disk.isTaken(file)) {
                try (var out = Files.newOutputStream(copy.resolve(name))) {
                    var _ = copier.copy(file, Copier.size(file), out);
                } catch (Copier.Unreadable e) {
                    warnings.add("The replaced state cannot be read: " + e.getMessage() + ".");
                    return false;
                }
            }
        }
        return Files.size(copy.resolve(DataDirectory.DATABASE)) > 0;
    }

    private boolean salvage(String what, Runnable carry) {
        try {
            carry.run();
            return true;
        } catch (BelljarException e) {
            String why = DatabaseFile.isDamage(e) ? "Its database is damaged." : e.getMessage();
            warnings.add("The replaced state's " + what + " could not be carried over. " + why);
            return false;
        }
    }

    private void rotate(Receipts receipts) {
        boolean supplied = keyIsSupplied || receipts.newestKeyWasSupplied();
        String fork =
                "Chains of receipts can fork here: receipts issued since the backup are not in it, and their indexes"
                        + " will be used again. ";
        if (!keyIsSupplied || hasOwnKey(staging) || hasOwnKey(replaced.path())) {
            String kid = receipts.rotate();
            fork += "So Belljar's own signing key was rotated, to " + kid + ". Earlier keys stay published. ";
        }
        if (supplied) {
            fork +=
                    "Belljar cannot rotate a key that you supply: put a new one in the --signing-key file before you start it.";
        }
        warnings.add(fork.strip());
    }

    private static boolean hasOwnKey(Path directory) {
        return Disk.isTaken(directory.resolve(Receipts.KEY_FILE));
    }
}
