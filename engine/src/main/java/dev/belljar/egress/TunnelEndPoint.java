package dev.belljar.egress;

import dev.belljar.sandbox.GuestSocket;
import dev.belljar.sandbox.Threads;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.Callable;
import org.eclipse.jetty.io.AbstractEndPoint;
import org.eclipse.jetty.io.EofException;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.BufferUtil;
import org.eclipse.jetty.util.thread.Scheduler;
import org.jspecify.annotations.Nullable;

/** A connection out of a sandbox, as Jetty takes one. The proxy has no port on the host, so nobody else can use it. */
final class TunnelEndPoint extends AbstractEndPoint {
    private static final int CHUNK = 64 << 10;
    private static final SocketAddress INSIDE = new InetSocketAddress(InetAddress.getLoopbackAddress(), Gateway.PORT);

    /** Whose thread this is. Any other may be a selector's, which a sandbox that does not read must not hold up. */
    private static final ScopedValue<TunnelEndPoint> OWNER = ScopedValue.newInstance();

    private final GuestSocket connection;
    private final TunnelUse visit;
    private final Object lock = new Object();
    private ByteBuffer received = BufferUtil.EMPTY_BUFFER;
    private boolean ended;
    private boolean metered;
    private long unmetered;
    private Runnable hangUp = () -> {};
    private @Nullable Thread handler;

    TunnelEndPoint(Scheduler scheduler, GuestSocket connection, TunnelUse visit) {
        super(scheduler);
        this.connection = connection;
        this.visit = visit;
    }

    static TunnelEndPoint of(Request request) {
        return (TunnelEndPoint) request.getConnectionMetaData().getConnection().getEndPoint();
    }

    TunnelUse visit() {
        return visit;
    }

    /**
     * Whether the bytes of this request, and of its answer, count against the visit's limit. What came in before counts
     * with them, since one read may hold several requests.
     */
    void meter(boolean on) {
        synchronized (lock) {
            metered = on;
        }
    }

    /** How to end the present request's connection to its server, once this one has ended. */
    void onHangUp(Runnable action) {
        synchronized (lock) {
            hangUp = action;
        }
        if (!isOpen()) {
            action.run();
        }
    }

    /** Passes on what the code sends, and returns when the connection has ended. */
    void pump() throws IOException {
        try {
            byte[] chunk = new byte[CHUNK];
            for (int count; (count = connection.input().read(chunk)) >= 0; ) {
                offer(ByteBuffer.wrap(chunk, 0, count));
            }
            synchronized (lock) {
                ended = true;
            }
            needsFillInterest();
            connection.awaitEnd();
        } finally {
            close(new EofException("the sandbox has hung up"));
            awaitHandler();
        }
    }

    /** Work that may block. It ends with the connection, so code that hangs up leaves no threads behind. */
    boolean handle(Callable<Boolean> work) throws Exception {
        synchronized (lock) {
            if (!isOpen()) {
                throw new EofException("the sandbox has hung up");
            }
            handler = Thread.currentThread();
        }
        try {
            return work.call();
        } finally {
            synchronized (lock) {
                handler = null;
                var _ = Thread.interrupted();
                lock.notifyAll();
            }
        }
    }

    private void awaitHandler() throws InterruptedIOException {
        synchronized (lock) {
            try {
                while (handler != null) {
                    handler.interrupt();
                    lock.wait();
                }
            } catch (InterruptedException e) {
                throw new InterruptedIOException();
            }
        }
    }

    private void offer(ByteBuffer bytes) throws InterruptedIOException {
        synchronized (lock) {
            received = bytes;
            needsFillInterest();
            try {
                while (received.hasRemaining() && isOpen() && connection.isOpen()) {
                    lock.wait(1000);
                }
            } catch (InterruptedException e) {
                throw new InterruptedIOException();
            } finally {
                received = BufferUtil.EMPTY_BUFFER;
            }
        }
    }

    @Override
    public int fill(ByteBuffer buffer) throws IOException {
        int count;
        boolean isOver;
        synchronized (lock) {
            count = BufferUtil.append(buffer, received);
            isOver = ended;
            unmetered += count;
            lock.notifyAll();
        }
        if (count > 0) {
            spend(0);
        } else if (isOver || !isOpen()) {
            shutdownInput();
            return -1;
        }
        return count;
    }

    @Override
    public boolean flush(ByteBuffer... buffers) throws IOException {
        for (var buffer : buffers) {
            while (buffer.hasRemaining()) {
                if (!OWNER.isBound() || !OWNER.get().equals(this)) {
                    return false;
                }
                byte[] chunk = new byte[Math.min(CHUNK, buffer.remaining())];
                buffer.get(chunk);
                spend(chunk.length);
                try {
                    connection.output().write(chunk);
                } catch (IOException e) {
                    throw new EofException(e);
                }
            }
        }
        return true;
    }

    /** Counts these bytes of an answer, and what has come in since the last count. */
    void spend(int answered) throws EofException {
        notIdle();
        long count;
        synchronized (lock) {
            if (!metered) {
                return;
            }
            count = unmetered + answered;
            unmetered = 0;
        }
        if (!visit.spend(count)) {
            var cut = new EofException("over the limit");
            close(cut);
            throw cut;
        }
    }

    @Override
    protected void needsFillInterest() {
        synchronized (lock) {
            if (received.hasRemaining() || ended) {
                onOwnThread(getFillInterest()::fillable);
            }
        }
    }

    @Override
    protected void onIncompleteFlush() {
        onOwnThread(getWriteFlusher()::completeWrite);
    }

    @Override
    protected void doShutdownOutput() {
        Threads.BLOCKING.execute(() -> {
            try {
                connection.output().close();
            } catch (IOException e) {
                close(e);
            }
        });
    }

    @Override
    protected void doClose() {
        Runnable action;
        synchronized (lock) {
            action = hangUp;
            lock.notifyAll();
        }
        Threads.BLOCKING.execute(() -> {
            action.run();
            connection.finish();
        });
    }

    @Override
    public SocketAddress getLocalSocketAddress() {
        return INSIDE;
    }

    @Override
    public SocketAddress getRemoteSocketAddress() {
        return INSIDE;
    }

    @Override
    public Object getTransport() {
        return connection;
    }

    private void onOwnThread(Runnable task) {
        Threads.BLOCKING.execute(() -> ScopedValue.where(OWNER, this).run(task));
    }
}
