package dev.belljar.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import org.jdbi.v3.core.Handle;

/**
 * Holds a database and its content together. With the wrong folder or bucket, files would seem lost, new ones would be
 * out of the other processes' reach, and a prune would remove another store's. SQLite with its own folder needs no row.
 *
 * @param maySettle whether a store that has no home yet is given this one
 */
record BlobLocation(Store store, DataDirectory data, boolean maySettle) {
    private static final int FIRST_FORMAT = 8;

    /** A file of the data directory, with the id of the database that has the directory's content, or was moved from it. */
    private static final String FOLDER_MARK = "blobs-of";

    private static final String BUCKET_MARK = "/belljar-store";

    record Row(String id, boolean inBucket) {}

    static Optional<Row> find(Handle handle) {
        return handle.select("SELECT id, in_bucket FROM blob_home")
                .map((row, _) -> new Row(row.getString(1), row.getBoolean(2)))
                .findOne();
    }

    /** Gives the store an id, unless it has one. */
    static Row ensure(Handle transaction) {
        return find(transaction).orElseGet(() -> {
            var row = new Row(newId(), false);
            add(transaction, row, 0);
            return row;
        });
    }

    static void add(Handle transaction, Row row, long epoch) {
        transaction.execute(
                "INSERT INTO blob_home (id, in_bucket, epoch, oldest_open) VALUES (?, ?, ?, ?)",
                row.id(),
                row.inBucket(),
                epoch,
                epoch);
    }

    static boolean isMarked(DataDirectory data) {
        return Disk.isTaken(data.path().resolve(FOLDER_MARK));
    }

    /** For each transaction that adds to the folder: until the first does, another process can settle on a bucket. */
    Consumer<Handle> stillInFolder() {
        return store.file().format() < FIRST_FORMAT ? _ -> {} : handle -> refuseBucket(find(handle));
    }

    void requireFolder() {
        var found = current();
        refuseBucket(found);
        if (!store.isShared() || (found.isEmpty() && !maySettle)) {
            return;
        }
        var row = found.orElseGet(() -> store.transaction(handle -> {
            boolean isNew = find(handle).isEmpty();
            var made = ensure(handle);
            if (isNew) {
                if (!Disk.hexNames(data.path().resolve(DataDirectory.BLOBS)).isEmpty()) {
                    throw refusal("The data directory " + data.path() + " has the files of another database. Name"
                            + " that --database, or another --data.");
                }
                markFolder(data, made.id());
                BlobOwnership.markFirstClaim(new BlobMarkers.InFolder(store, data), made.id());
                BlobOwnership.recordFirstClaim(store, handle, made.id());
            }
            return made;
        }));
        if (!folderMark(data).equals(row.id())) {
            throw refusal("This database's files are in another data directory than " + data.path() + ". Name that"
                    + " with --data. Processes on several machines need --blobs: `belljar migrate` moves the files.");
        }
    }

    /** Returns the store's id. */
    String requireBucket(S3 s3) {
        s3.requireCredentials();
        var found = current();
        while (found.filter(Row::inBucket).isEmpty()) {
            found = Optional.of(settleIn(s3, newId()));
        }
        String id = found.orElseThrow().id();
        requireMark(s3, id, s3.address().toString());
        return id;
    }

    static void requireMark(S3 s3, String id, String place) {
        try {
            s3.get(id + BUCKET_MARK).close();
        } catch (IOException e) {
            throw refusal("This store's files are not in " + place + ", which has no " + id + BUCKET_MARK
                    + ". Check --blobs and --s3-endpoint.");
        }
    }

    /** Under a new id, since a copy of the database has the old one too. The folder's mark follows that. */
    static void moveToBucket(Store store, DataDirectory data, Handle transaction, String id) {
        if (ensure(transaction).id().equals(folderMark(data))) {
            markFolder(data, id);
        }
        transaction.execute("UPDATE blob_home SET in_bucket = TRUE, id = ?", id);
        BlobOwnership.recordFirstClaim(store, transaction, id);
    }

    static void markBucket(S3 s3, String id) {
        s3.putText(id + BUCKET_MARK, "Belljar keeps the content of files here. Only its database can tell which.\n");
        BlobOwnership.markFirstClaim(new BlobMarkers.InBucket(s3, id), id);
    }

    static void markFolder(DataDirectory data, String id) {
        try {
            var mark = Files.writeString(data.path().resolve(FOLDER_MARK), id + "\n", UTF_8);
            Disk.flush(mark);
            Disk.flush(data.path());
            data.giveToOwner(mark);
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }

    Optional<Row> current() {
        return store.file().format() < FIRST_FORMAT ? Optional.empty() : store.read(BlobLocation::find);
    }

    /** Returns the home as it then is, which is another process's if that came first. */
    private Row settleIn(S3 s3, String id) {
        if (!maySettle) {
            throw refusal("This store has no files in an S3 store. Leave out --blobs.");
        }
        var _ = store.read(handle -> unlessInFolder(handle, s3));
        // Outside the transaction, which a slow S3 store would keep open until PostgreSQL ends it.
        markBucket(s3, id);
        return store.transaction(handle -> {
            if (unlessInFolder(handle, s3).filter(Row::inBucket).isEmpty()) {
                moveToBucket(store, data, handle, id);
            }
            return find(handle).orElseThrow();
        });
    }

    private static Optional<Row> unlessInFolder(Handle handle, S3 s3) {
        var found = find(handle);
        if (found.filter(Row::inBucket).isEmpty() && hasContent(handle)) {
            throw refusal("This store's files are in its data directory. `belljar migrate --blobs " + s3.address()
                    + "` moves them.");
        }
        return found;
    }

    private static void refuseBucket(Optional<Row> home) {
        if (home.filter(Row::inBucket).isPresent()) {
            throw refusal("This store keeps its files in an S3 store. Name that with --blobs.");
        }
    }

    private static String newId() {
        return UUID.randomUUID().toString();
    }

    static String folderMark(DataDirectory data) {
        try {
            return Files.readString(data.path().resolve(FOLDER_MARK), UTF_8).strip();
        } catch (NoSuchFileException e) {
            return "";
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }

    private static boolean hasContent(Handle handle) {
        return handle.select("SELECT 1 FROM versions WHERE sha256 IS NOT NULL LIMIT 1")
                .mapTo(Integer.class)
                .findOne()
                .isPresent();
    }

    private static BelljarException refusal(String why) {
        return new BelljarException(ErrorCode.UNAVAILABLE, why + " Nothing was changed.");
    }
}
