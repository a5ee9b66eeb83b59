package dev.belljar.http;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;

/** Counts the replies that wait for their clients to read. Each holds a run's output, so too many turn new calls away. */
final class Backlog {
    private static final int HEAP_SHARE = 4;
    private static final int LEAST = 8;

    private interface Write {
        void run() throws IOException;
    }

    private final long limit;
    private final AtomicInteger waiting = new AtomicInteger();

    Backlog(ByteSize maxOutput) {
        // Two streams, at up to two bytes a character.
        long largestReply = 4 * maxOutput.bytes();
        this.limit = Math.max(LEAST, Runtime.getRuntime().maxMemory() / HEAP_SHARE / largestReply);
    }

    /** Returns the response to answer through. */
    HttpServletResponse admit(HttpServletResponse response) {
        if (waiting.get() >= limit) {
            throw new BelljarException(
                    ErrorCode.BUSY,
                    "Belljar is busy: " + limit + " replies are waiting to be read. Try again shortly.");
        }
        return new HttpServletResponseWrapper(response) {
            @Override
            public ServletOutputStream getOutputStream() throws IOException {
                return new Counted(super.getOutputStream());
            }

            @Override
            public void flushBuffer() throws IOException {
                count(super::flushBuffer);
            }
        };
    }

    private void count(Write write) throws IOException {
        waiting.incrementAndGet();
        try {
            write.run();
        } finally {
            waiting.decrementAndGet();
        }
    }

    private final class Counted extends ServletOutputStream {
        private final ServletOutputStream out;

        Counted(ServletOutputStream out) {
            this.out = out;
        }

        @Override
        public void write(int one) throws IOException {
            count(() -> out.write(one));
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            count(() -> out.write(bytes, offset, length));
        }

        @Override
        public void flush() throws IOException {
            count(out::flush);
        }

        @Override
        public boolean isReady() {
            return out.isReady();
        }

        @Override
        public void setWriteListener(WriteListener listener) {
            out.setWriteListener(listener);
        }
    }
}
