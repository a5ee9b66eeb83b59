package dev.belljar.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.config.StorageOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Progress;
import dev.belljar.core.Sha256;
import dev.belljar.core.Text;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.Disk;
import dev.belljar.store.disk.HeldLock;
import dev.belljar.store.sql.MoveMarker;
import dev.belljar.store.sql.TableCopy;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.security.DigestOutputStream;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;

/**
 * Takes a data directory's database to PostgreSQL, its content to S3, or both. It has the directory alone, and removes
 * nothing from it. Each step can be made again, so a move that was cut short is simply repeated.
 */
public final class StoreMove implements AutoCloseable {
    private static final int AT_ONCE = 200;

    private final Settings settings;
    private final DataDirectory data;
    private final HeldLock claim;
    private final boolean movesDatabase;
    private final boolean movesContent;
    private final Store source;
    private final Store target;

    private StoreMove(Settings settings, DataDirectory data, HeldLock claim) {
        this.settings = settings;
        this.data = data;
        this.claim = claim;
        this.movesDatabase = settings.find(StorageOptions.DATABASE).isPresent() && data.hasOwnState();
        var before = movesDatabase ? settings.without(StorageOptions.DATABASE) : settings;
        boolean inBucket;
        try (var look = new Store(before, Store.Manner.MOVING)) {
            inBucket = look.read(BlobLocation::find)
                    .filter(BlobLocation.Row::inBucket)
                    .isPresent();
        }
        this.movesContent = settings.find(StorageOptions.BLOBS).isPresent() && !inBucket;
        this.source = new Store(movesContent ? before.without(StorageOptions.BLOBS) : before, Store.Manner.MOVING);
        this.target = new Store(settings, Store.Manner.MOVING);
    }

    /** The settings name the data directory, and where its state is to be. */
    public static StoreMove begin(Settings settings) {
        var data = new DataDirectory(settings.get(Options.DATA));
        if (!BlobLocation.isMarked(data)) {
            var _ = DataDirectory.existing(data.path());
        }
        try {
            var claim = data.claim();
            try {
                return new StoreMove(settings, data, claim);
            } catch (RuntimeException e) {
                claim.close();
                throw e;
            }
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }

    /** Whether anything is not yet where the settings say. */
    public boolean isNeeded() {
        return movesDatabase || movesContent;
    }

    public Store source() {
        return source;
    }

    /** It can be used after {@link #copy}. */
    public Store target() {
        return target;
    }

    /** Refuses early a database that has another state. */
    public void requireRoom() {
        if (movesDatabase) {
            var _ = between(this::isCopied);
        }
    }

    /** Copies, and reads back all that it wrote. */
    public void copy(Progress progress) {
        var before = source.transaction(BlobLocation::ensure);
        var home = moved(before, movesDatabase ? target.transaction(MoveMarker::begin) : idInBucket(before));
        if (movesContent) {
            copyContent(home.id(), progress);
        }
        if (movesDatabase) {
            BlobLocation.markFolder(data, home.id());
            if (!home.inBucket() && !Files.isSymbolicLink(data.path().resolve(DataDirectory.BLOBS))) {
                BlobOwnership.markFirstClaim(new BlobMarkers.InFolder(source, data), home.id());
            }
            progress.report("Copying the database.");
            var _ = between(tables -> isCopied(tables) || copyRows(tables, home));
        } else {
            var _ = source.transaction(handle -> {
                BlobLocation.moveToBucket(source, data, handle, home.id());
                return home;
            });
        }
    }

    /** From now on the directory's own database is refused, and only then the new one taken. */
    public void finish() {
        var place = settings.find(StorageOptions.DATABASE).map(String::valueOf);
        try {
            if (movesDatabase) {
                var note =
                        Files.writeString(data.path().resolve(DataDirectory.MOVED), place.orElseThrow() + "\n", UTF_8);
                Disk.flush(note);
                Disk.flush(data.path());
                data.giveToOwner(note);
            }
            if (place.isPresent() && data.movedTo().equals(place.map(Text::visible))) {
                var _ = target.transaction(MoveMarker::end);
            }
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }

    @Override
    public void close() {
        try (claim;
                source) {
            target.close();
        }
    }

    private boolean between(Function<TableCopy, Boolean> work) {
        return source.read(from -> target.transaction(to -> work.apply(new TableCopy(from, to))));
    }

    /** True if an earlier move got this far. */
    private boolean isCopied(TableCopy tables) {
        var theirs = BlobLocation.find(tables.to());
        if (theirs.isEmpty() && !tables.targetHasRows()) {
            return false;
        }
        var expected = MoveMarker.find(tables.to())
                .flatMap(id -> BlobLocation.find(tables.from()).map(home -> moved(home, id)));
        if (theirs.isPresent()
                && theirs.equals(expected)
                && tables.firstThatDiffers().isEmpty()) {
            return true;
        }
        throw new BelljarException(
                ErrorCode.CONFLICT,
                "The database " + settings.get(StorageOptions.DATABASE) + " has been used already, and two states"
                        + " cannot be merged. Name a new one. Nothing was changed.");
    }

    /**
     * With its old id, a database from a rehearsal would prune the files of the real move. But content that is in a
     * bucket already has that id in its names.
     */
    private BlobLocation.Row moved(BlobLocation.Row home, String newId) {
        return home.inBucket() ? home : new BlobLocation.Row(newId, movesContent);
    }

    /** The same when a move is repeated, and another for each copy of the database. */
    private String idInBucket(BlobLocation.Row home) {
        String place = source.read(source::identity).getFirst();
        return UUID.nameUUIDFromBytes((home.id() + place).getBytes(UTF_8)).toString();
    }

    private boolean copyRows(TableCopy tables, BlobLocation.Row home) {
        tables.names().forEach(tables::copy);
        tables.firstThatDiffers().ifPresent(table -> {
            throw new BelljarException(
                    ErrorCode.INTERNAL, "The copy of the table " + table + " differs from it. Nothing was moved.");
        });
        var epochs = new BucketTable(tables.from());
        BlobLocation.add(tables.to(), home, epochs.epoch());
        // Content that stays in its bucket stays the source's, since this may be a rehearsal.
        if (movesContent || !home.inBucket()) {
            BlobOwnership.recordFirstClaim(target, tables.to(), home.id());
        }
        return true;
    }

    private void copyContent(String id, Progress progress) {
        try (var s3 = new S3(settings)) {
            s3.requireCredentials();
            BlobLocation.markBucket(s3, id);
            long epoch = source.transaction(handle -> {
                handle.execute("DELETE FROM blob_objects");
                return new BucketTable(handle).epoch();
            });
            long copied = 0;
            for (var rows = contentAfter("", epoch);
                    !rows.isEmpty();
                    rows = contentAfter(rows.getLast().sha256(), epoch)) {
                var batch = rows;
                S3.together(batch, row -> send(s3, row.name(id), row.sha256()));
                copied += source.hastyTransaction(handle -> new BucketTable(handle).add(batch));
                if (copied % (10 * AT_ONCE) == 0) {
                    progress.report("Copied " + copied + " blobs.");
                }
            }
        }
    }

    private List<BucketTable.Row> contentAfter(String sha256, long epoch) {
        return source.read(handle -> handle.select(
                        "SELECT sha256, MAX(size) FROM versions WHERE sha256 > ? GROUP BY sha256 ORDER BY sha256 LIMIT ?",
                        sha256,
                        AT_ONCE)
                .map((row, _) -> new BucketTable.Row(row.getString(1), epoch, row.getLong(2)))
                .list());
    }

    private void send(S3 s3, String name, String sha256) {
        s3.put(name, data.blob(sha256));
        var digest = Sha256.start();
        try (var stored = s3.get(name)) {
            stored.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
        } catch (IOException e) {
            throw notGivenBack(name);
        }
        if (!Sha256.finish(digest).equals(sha256)) {
            throw notGivenBack(name);
        }
    }

    private static BelljarException notGivenBack(String name) {
        return new BelljarException(
                ErrorCode.UNAVAILABLE,
                "The S3 store did not give back what it took as " + name + ". Nothing was moved.");
    }
}
