package dev.belljar.store;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.NonWritableChannelException;
import java.nio.channels.SeekableByteChannel;
import java.util.concurrent.atomic.AtomicBoolean;

/** A file to read. Closing gives it back, once, to an owner who decides whether it is really closed. */
public final class LentChannel implements SeekableByteChannel {
    private final SeekableByteChannel file;
    private final Closeable giveBack;
    private final AtomicBoolean given = new AtomicBoolean();

    public LentChannel(SeekableByteChannel file, Closeable giveBack) {
        this.file = file;
        this.giveBack = giveBack;
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        return file.read(into);
    }

    @Override
    public int write(ByteBuffer from) {
        throw new NonWritableChannelException();
    }

    @Override
    public long position() throws IOException {
        return file.position();
    }

    @Override
    public SeekableByteChannel position(long next) throws IOException {
        file.position(next);
        return this;
    }

    @Override
    public long size() throws IOException {
        return file.size();
    }

    @Override
    public SeekableByteChannel truncate(long size) {
        throw new NonWritableChannelException();
    }

    @Override
    public boolean isOpen() {
        return !given.get() && file.isOpen();
    }

    @Override
    public void close() throws IOException {
        if (!given.getAndSet(true)) {
            giveBack.close();
        }
    }
}
