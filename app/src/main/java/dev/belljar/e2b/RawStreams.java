package dev.belljar.e2b;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.util.Blocker;

/** A client's connection as plain bytes, for a WebSocket. Its request stays open, so it counts against its account. */
public final class RawStreams {
    private static final int CHUNK = 16 << 10;

    private RawStreams() {}

    /** Passes each piece on as it comes. */
    public static void pump(InputStream from, OutputStream to) throws IOException {
        byte[] buffer = new byte[CHUNK];
        for (int count; (count = from.read(buffer)) >= 0; ) {
            to.write(buffer, 0, count);
            to.flush();
        }
    }

    static InputStream input(EndPoint endPoint) {
        return Channels.newInputStream(new ReadableByteChannel() {
            @Override
            public int read(ByteBuffer into) throws IOException {
                var room = into.slice().limit(0);
                int count;
                while ((count = endPoint.fill(room)) == 0) {
                    try (var readable = Blocker.callback()) {
                        endPoint.fillInterested(readable);
                        readable.block();
                    }
                }
                into.position(into.position() + Math.max(0, count));
                return count;
            }

            @Override
            public boolean isOpen() {
                return endPoint.isOpen();
            }

            @Override
            public void close() {
                endPoint.close();
            }
        });
    }

    static OutputStream output(EndPoint endPoint) {
        return new OutputStream() {
            @Override
            public void write(int one) throws IOException {
                write(new byte[] {(byte) one}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                endPoint.setIdleTimeout(PortProxy.IDLE.toMillis());
                try (var written = Blocker.callback()) {
                    endPoint.write(written, ByteBuffer.wrap(bytes, offset, length));
                    written.block();
                }
            }
        };
    }
}
