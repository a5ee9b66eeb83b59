package dev.belljar.project;

import java.io.IOException;
import java.nio.channels.SeekableByteChannel;

/** A file's content, which stays readable until it is closed, whatever is written or pruned meanwhile. */
public record OpenFile(FileEntry file, SeekableByteChannel content) implements AutoCloseable {
    @Override
    public void close() throws IOException {
        content.close();
    }
}
