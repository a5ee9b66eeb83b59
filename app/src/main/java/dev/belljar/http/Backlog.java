package dev.belljar.http;

import dev.belljar.account.Shares;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import dev.belljar.run.Admission;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.ee10.servlet.ServletContextResponse;
import org.eclipse.jetty.server.Request;

/**
 * Counts each account's replies that wait for their clients to read. Each holds a run's output, so an account that has
 * its share of them gets no more: its new calls are turned away, and those in the queue stay there.
 */
final class Backlog {
    private static final int HEAP_SHARE = 4;
    private static final int LEAST = 8;

    /** Calls that were already running can take an account past its share. That must not leave the others none. */
    private static final int LEAST_SHARE = 3;

    private interface Write {
        void run() throws IOException;
    }

    private final long limit;
    private final Admission admission;
    private final Map<String, Integer> byAccount = new HashMap<>();
    private final Map<String, Admission.Permit> paused = new HashMap<>();
    private int waiting;

    Backlog(ByteSize maxOutput, Admission admission) {
        // Two streams, at up to two bytes a character.
        long largestReply = 4 * maxOutput.bytes();
        this.limit = Math.max(LEAST, Runtime.getRuntime().maxMemory() / HEAP_SHARE / largestReply);
        this.admission = admission;
    }

    /** Returns the response to answer through. */
    HttpServletResponse admit(HttpServletResponse response) {
        var request = ServletContextResponse.getServletContextResponse(response).getRequest();
        String account = Callers.account(
                        Request.as(request, ServletContextRequest.class).getServletApiRequest())
                .orElseThrow();
        if (hasItsShare(account)) {
            throw new BelljarException(
                    ErrorCode.BUSY,
                    "Belljar is busy: too many of the account's replies are waiting to be read. Try again shortly.");
        }
        return new HttpServletResponseWrapper(response) {
            @Override
            public ServletOutputStream getOutputStream() throws IOException {
                return new Counted(account, super.getOutputStream());
            }

            @Override
            public void flushBuffer() throws IOException {
                count(account, super::flushBuffer);
            }
        };
    }

    private void count(String account, Write write) throws IOException {
        add(account, 1);
        try {
            write.run();
        } finally {
            add(account, -1);
        }
    }

    private synchronized boolean hasItsShare(String account) {
        int own = byAccount.getOrDefault(account, 0);
        return own >= Math.max(LEAST_SHARE, Shares.of(limit - (waiting - own)));
    }

    private synchronized void add(String account, int change) {
        waiting += change;
        byAccount.merge(account, change, Integer::sum);
        byAccount.remove(account, 0);
        if (hasItsShare(account)) {
            paused.computeIfAbsent(account, admission::pause);
        } else {
            Optional.ofNullable(paused.remove(account)).ifPresent(Admission.Permit::close);
        }
    }

    private final class Counted extends ServletOutputStream {
        private final String account;
        private final ServletOutputStream out;

        Counted(String account, ServletOutputStream out) {
            this.account = account;
            this.out = out;
        }

        @Override
        public void write(int one) throws IOException {
            count(account, () -> out.write(one));
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            count(account, () -> out.write(bytes, offset, length));
        }

        @Override
        public void flush() throws IOException {
            count(account, out::flush);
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
