package dev.belljar.http;

import jakarta.servlet.Filter;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.jspecify.annotations.Nullable;

/** A response that is in its account's {@link ReplyBacklog} while it may be waiting for the client. */
final class CountedResponse extends HttpServletResponseWrapper {
    /** Less than this stays in Jetty's buffer until it is flushed. */
    private static final int SMALL = 16 << 10;

    /** A file is sent from the disk, a piece at a time. */
    private static final String RAW_FILE = "application/octet-stream";

    private interface Write {
        void run() throws IOException;
    }

    private final ReplyBacklog backlog;
    private final HttpServletRequest request;
    private long written;
    private @Nullable Runnable held;

    private CountedResponse(ReplyBacklog backlog, HttpServletRequest request, HttpServletResponse response) {
        super(response);
        this.backlog = backlog;
        this.request = request;
    }

    /** For every request, so that no route can be left out. */
    static Filter filter(ReplyBacklog backlog) {
        return (request, response, chain) -> {
            var counted = new CountedResponse(backlog, (HttpServletRequest) request, (HttpServletResponse) response);
            try {
                chain.doFilter(request, counted);
            } finally {
                counted.release();
            }
        };
    }

    @Override
    public ServletOutputStream getOutputStream() throws IOException {
        var out = super.getOutputStream();
        return new ServletOutputStream() {
            @Override
            public void write(int one) throws IOException {
                write(new byte[] {(byte) one}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                written += length;
                if (written > SMALL) {
                    hold();
                }
                out.write(bytes, offset, length);
            }

            @Override
            public void flush() throws IOException {
                flushAll(out::flush);
            }

            @Override
            public void close() throws IOException {
                out.close();
            }

            @Override
            public boolean isReady() {
                return out.isReady();
            }

            @Override
            public void setWriteListener(WriteListener listener) {
                out.setWriteListener(listener);
            }
        };
    }

    @Override
    public void flushBuffer() throws IOException {
        flushAll(super::flushBuffer);
    }

    private void flushAll(Write flush) throws IOException {
        hold();
        try {
            flush.run();
        } finally {
            release();
        }
    }

    /** A reply is in the heap between its writes too, so it counts until it is flushed or complete. */
    private void hold() {
        var account = Authenticator.account(request);
        if (held == null && account.isPresent() && !RAW_FILE.equals(getContentType())) {
            var client = ServletContextRequest.getServletContextRequest(request)
                    .getConnectionMetaData()
                    .getConnection()
                    .getEndPoint();
            backlog.begin(account.get(), client);
            held = () -> backlog.end(account.get(), client);
        }
    }

    private void release() {
        if (held != null) {
            held.run();
            held = null;
        }
    }
}
