package dev.belljar.store;

import dev.belljar.store.disk.HeldLock;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import org.jdbi.v3.core.Handle;

/** Where content is kept, by its SHA-256. */
sealed interface BlobStorage extends AutoCloseable permits BlobFolder, Bucket {
    /** Content that is safe from a crash, and not yet in the store. Closing gives up what was not published. */
    interface Delivery extends HeldLock {
        /** Call it in the transaction that names them. */
        void publish(Handle transaction, Collection<String> hashes);
    }

    /** Takes files by their hashes, and may move them. */
    Delivery deliver(Map<String, Path> files);

    SeekableByteChannel open(String sha256);

    /** Says that these are about to be opened. */
    void expect(Collection<String> hashes);

    /** The bytes as they are kept, unchecked and from no copy. It throws an IOException if they are missing. */
    InputStream inspect(String sha256) throws IOException;

    /** Throws if it cannot be reached just now. */
    void check();

    /** For people. */
    String place(String sha256);

    SweepResult sweep(BiFunction<Handle, String, Set<String>> named);

    /** What a sweep would remove. */
    SweepResult measure(BiFunction<Handle, String, Set<String>> named);

    @Override
    void close();
}
