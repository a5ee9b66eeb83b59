package dev.belljar.store;

import dev.belljar.core.ByteSize;
import dev.belljar.store.disk.FileLocks;
import dev.belljar.store.disk.HeldLock;
import dev.belljar.store.disk.ScratchFolder;
import dev.belljar.store.sql.BlobReaders;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import org.jdbi.v3.core.Handle;

/**
 * Content, by its SHA-256, in the data directory or an S3 store. A sweep waits for those who are reading before it
 * removes anything, so no blob goes between the reading of a row and the opening of its content.
 */
public final class Blobs {
    /** While this is open, every blob that the database named at any time since it was opened can be read. */
    public final class Reading implements AutoCloseable {
        private final HeldLock place;

        private Reading(HeldLock place) {
            this.place = place;
        }

        /** Says that these are about to be opened, so that they can be fetched together. */
        public void expect(Collection<String> hashes) {
            storage.expect(hashes);
        }

        /** The channel stays good after the reading is closed. */
        public SeekableByteChannel open(String sha256) {
            return space.explaining(() -> storage.open(sha256));
        }

        @Override
        public void close() {
            place.close();
        }
    }

    private final BlobStorage storage;
    private final BlobReaders readers;
    private final Path incoming;
    private final FileLocks locks;
    private final Optional<ByteSize> roomForOpen;
    private final DiskSpace space;

    /** Empty where no copy of the database can reach the content. */
    private final Optional<BlobOwnership> ownership;

    Blobs(
            BlobStorage storage,
            Optional<BlobOwnership> ownership,
            BlobReaders readers,
            DiskSpace space,
            Path incoming,
            FileLocks locks,
            Optional<ByteSize> roomForOpen) {
        this.ownership = ownership;
        this.space = space;
        this.storage = storage;
        this.readers = readers;
        this.incoming = incoming;
        this.locks = locks;
        this.roomForOpen = roomForOpen;
    }

    /** How much content this process can have open at once. A folder has no bound, since it needs no copies. */
    public Optional<ByteSize> roomForOpen() {
        return roomForOpen;
    }

    public Reading reading() {
        return new Reading(readers.enter());
    }

    public BlobIntake intake() {
        return new BlobIntake(
                storage,
                space,
                () -> new ScratchFolder(incoming, locks),
                () -> ownership.ifPresent(BlobOwnership::noteWrite));
    }

    /**
     * For a check: the bytes as they are kept, from no copy.
     *
     * @throws IOException if they are missing
     */
    public InputStream inspect(String sha256) throws IOException {
        return storage.inspect(sha256);
    }

    /** Where a blob lies, for people. */
    public String place(String sha256) {
        return storage.place(sha256);
    }

    /**
     * Removes every blob that nothing names, and what dead processes left half written. It is refused to a
     * database that may be a copy.
     *
     * @param named gives the hashes in use that begin with two given digits
     */
    public SweepResult sweep(BiFunction<Handle, String, Set<String>> named) {
        ScratchFolder.sweep(incoming, locks);
        ownership.ifPresent(BlobOwnership::advance);
        return storage.sweep(named);
    }

    /** What a sweep would remove. It changes nothing. */
    public SweepResult measure(BiFunction<Handle, String, Set<String>> named) {
        ownership.ifPresent(BlobOwnership::require);
        return storage.measure(named);
    }

    /** Why this database may remove no content, if so, and what to do about that. It is for the operator alone. */
    public Optional<String> objection() {
        return ownership.flatMap(BlobOwnership::objection);
    }

    /** Makes this database the only one that may remove content. False if no other can reach that anyway. */
    public boolean claim() {
        ownership.ifPresent(BlobOwnership::claim);
        return ownership.isPresent();
    }

    void check() {
        storage.check();
    }

    void close() {
        ownership.ifPresent(BlobOwnership::close);
        storage.close();
    }
}
