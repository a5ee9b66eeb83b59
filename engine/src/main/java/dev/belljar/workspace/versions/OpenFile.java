package dev.belljar.workspace.versions;

import dev.belljar.store.disk.HeldLock;
import java.io.IOException;
import java.nio.channels.SeekableByteChannel;

/** A file's content, which stays readable until it is closed, whatever is written or pruned meanwhile. */
public record OpenFile(FileEntry file, SeekableByteChannel content, HeldLock share) implements AutoCloseable {
    @Override
    public void close() throws IOException {
        try (share) {
            content.close();
        }
    }
}
