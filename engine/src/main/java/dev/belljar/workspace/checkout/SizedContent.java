package dev.belljar.workspace.checkout;

import dev.belljar.core.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;

/** A file of a known size on its way into a sandbox. Its failures are unchecked, so that none passes for the sandbox's. */
final class SizedContent extends InputStream {
    static final class Broken extends RuntimeException {
        private static final long serialVersionUID = 1;

        Broken(IOException cause) {
            super(Text.reason(cause) + ".", cause);
        }

        @Override
        public String getMessage() {
            return String.valueOf(super.getMessage());
        }
    }

    private final ReadableByteChannel channel;
    private long missing;

    SizedContent(ReadableByteChannel channel, long size) {
        this.channel = channel;
        this.missing = size;
    }

    @Override
    public int read() {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public int read(byte[] into, int offset, int length) {
        if (missing == 0) {
            return length == 0 ? 0 : -1;
        }
        try {
            int count = channel.read(ByteBuffer.wrap(into, offset, (int) Math.min(length, missing)));
            if (count < 0) {
                throw new IOException("It became shorter meanwhile");
            }
            missing -= count;
            return count;
        } catch (IOException e) {
            throw new Broken(e);
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
