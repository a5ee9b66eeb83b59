package dev.belljar.http;

import jakarta.servlet.Filter;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;

/** A response that is in its account's {@link Backlog} for as long as a write may be waiting for the client. */
final class CountedResponse extends HttpServletResponseWrapper {
    /** Less than this stays in Jetty's buffer until it is flushed. */
    private static final int SMALL = 16 << 10;

    /** A file is sent from the disk, a piece at a time. */
    private static final String RAW_FILE = "application/octet-stream";

    private interface Write {
        void run() throws IOException;
    }

    private final Backlog backlog;
    private final HttpServletRequest request;
    private long written;

    private CountedResponse(Backlog backlog, HttpServletRequest request, HttpServletResponse response) {
        super(response);
        this.backlog = backlog;
        this.request = request;
    }

    /** For every request, so that no route can be left out. */
    static Filter filter(Backlog backlog) {
        return (request, response, chain) -> chain.doFilter(
                request, new CountedResponse(backlog, (HttpServletRequest) request, (HttpServletResponse) response));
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
                count(written > SMALL, () -> out.write(bytes, offset, length));
            }

            @Override
            public void flush() throws IOException {
                count(true, out::flush);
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
        count(true, super::flushBuffer);
    }

    private void count(boolean mayWait, Write write) throws IOException {
        var account = Callers.account(request);
        if (!mayWait || account.isEmpty() || RAW_FILE.equals(getContentType())) {
            write.run();
            return;
        }
        var client = ServletContextRequest.getServletContextRequest(request)
                .getConnectionMetaData()
                .getConnection()
                .getEndPoint();
        backlog.begin(account.get(), client);
        try {
            write.run();
        } finally {
            backlog.end(account.get(), client);
        }
    }
}
