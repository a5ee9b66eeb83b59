package dev.belljar.store;

import dev.belljar.config.Settings;
import dev.belljar.config.StorageOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.Disk;
import dev.belljar.store.disk.DiskReserve;
import dev.belljar.store.disk.FileLocks;
import dev.belljar.store.disk.ScratchFolder;
import dev.belljar.store.sql.Database;
import dev.belljar.store.sql.MoveMarker;
import dev.belljar.store.sql.Postgres;
import dev.belljar.store.sql.PostgresDriver;
import dev.belljar.store.sql.SlotReaders;
import dev.belljar.store.sql.Sqlite;
import dev.belljar.store.sql.SqliteLibrary;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.JdbiException;

/** Opens the database and the content that the settings name, unless they do not go with the data directory. */
record StoreOpener(Settings settings, DataDirectory data, Store.Manner manner) {
    Database open() throws IOException {
        return settings.find(StorageOptions.DATABASE).isPresent() ? openPostgres() : openSqlite();
    }

    Blobs openBlobs(Store store, FileLocks files, Database database, DiskSpace space) {
        boolean inBucket = settings.find(StorageOptions.BLOBS).isPresent();
        var home = new BlobLocation(store, data, manner != Store.Manner.AS_IT_IS);
        var readers =
                inBucket && database instanceof Postgres postgres ? postgres.blobReaders() : new SlotReaders(files);
        var incoming = data.path().resolve(DataDirectory.INCOMING);
        var cache = data.path().resolve(DataDirectory.CACHE);
        if (manner != Store.Manner.AS_IT_IS) {
            ScratchFolder.sweep(incoming, files);
            ScratchFolder.sweep(cache, files);
            space.tryReserve();
        }
        if (!inBucket) {
            home.requireFolder();
            // A copy of the directory has content of its own, unless it has only a link to that.
            var ownership = store.isShared() || Files.isSymbolicLink(data.path().resolve(DataDirectory.BLOBS))
                    ? Optional.of(new BlobOwnership(store, new BlobMarkers.InFolder(store, data)))
                    : Optional.<BlobOwnership>empty();
            return new Blobs(
                    new BlobFolder(store, data, readers, home.stillInFolder()),
                    ownership,
                    readers,
                    space,
                    incoming,
                    files,
                    Optional.empty());
        }
        var s3 = new S3(settings);
        try {
            var copies = new BlobCache(settings.get(StorageOptions.BLOB_CACHE), () -> new ScratchFolder(cache, files));
            String id = home.requireBucket(s3);
            var ownership = new BlobOwnership(store, new BlobMarkers.InBucket(s3, id));
            return new Blobs(
                    new Bucket(store, s3, id, ownership, readers, copies),
                    Optional.of(ownership),
                    readers,
                    space,
                    incoming,
                    files,
                    Optional.of(copies.roomForOpen()));
        } catch (RuntimeException e) {
            s3.close();
            throw e;
        }
    }

    private Database openSqlite() throws IOException {
        boolean upgrades = manner != Store.Manner.AS_IT_IS;
        data.requireNotMoved();
        boolean isNew = upgrades && data.isNew();
        var file = privateFile();
        SqliteLibrary.load(data.path());
        var opened = Sqlite.open(file, upgrades, new DiskReserve(data).size());
        if (isNew) {
            data.markUsed();
        }
        return opened;
    }

    private Database openPostgres() throws IOException {
        var address = settings.get(StorageOptions.DATABASE);
        var opened =
                Postgres.open(address, settings.get(StorageOptions.DATABASE_CONNECTIONS), manner != Store.Manner.USUAL);
        try {
            var objection = objectionToNew();
            if (objection.isPresent() && opened.isUnused()) {
                throw Postgres.unusable(address, objection.get(), null);
            }
            if (manner == Store.Manner.AS_IT_IS && opened.format() == 0) {
                throw new BelljarException(
                        ErrorCode.NOT_FOUND, "There is no Belljar data in " + address + ". Check --database.");
            }
            if (manner != Store.Manner.AS_IT_IS) {
                opened.upgrade();
            }
            if (manner == Store.Manner.USUAL) {
                opened.read(this::objectionToCopy).ifPresent(why -> {
                    throw Postgres.unusable(address, why, null);
                });
                // Else a command without --database would begin a second store, and sign its chains with the same key.
                data.markUsed();
            }
            return opened;
        } catch (JdbiException e) {
            opened.close();
            throw Postgres.unusable(address, PostgresDriver.words(e), e);
        } catch (IOException | RuntimeException e) {
            opened.close();
            throw e;
        }
    }

    /** Why this directory cannot go with a database that has nothing yet: its files would seem lost, and its chains fork. */
    private Optional<String> objectionToNew() throws IOException {
        String afresh = " To start afresh, name another --data.";
        if (data.hasOwnState()) {
            return manner == Store.Manner.MOVING
                    ? Optional.empty()
                    : Optional.of("It is new, while " + data.path()
                            + " has a state of its own. `belljar migrate` moves that over." + afresh);
        }
        return data.movedTo()
                .map(place -> "It is new, while the state of " + data.path() + " has been moved to " + place
                        + ". Name that with --database." + afresh);
    }

    /** While the database that it was copied from is in use, the two would fork chains and prune each other's files. */
    private Optional<String> objectionToCopy(Handle handle) {
        if (MoveMarker.find(handle).isPresent()) {
            return Optional.of("The move to it has not finished. Run `belljar migrate` again.");
        }
        return BlobLocation.find(handle)
                .filter(home -> data.hasOwnState() && home.id().equals(BlobLocation.folderMark(data)))
                .map(_ -> "It was moved from " + data.path() + ", which has gone back to its own database since. Leave"
                        + " out --database, or `belljar migrate` to a new one.");
    }

    /** SQLite gives its side files the mode of this one, so all are private even in a directory that is not. */
    private Path privateFile() throws IOException {
        var file = data.path().resolve(DataDirectory.DATABASE);
        try {
            return Files.createFile(file, Disk.PRIVATE_FILE);
        } catch (FileAlreadyExistsException e) {
            return file;
        }
    }

    BelljarException unusable(String why, Exception cause) {
        return new BelljarException(
                ErrorCode.UNAVAILABLE,
                "The data directory " + data.path() + " cannot be used: " + why
                        + ". Repair it, or name another with --data.",
                cause);
    }
}
