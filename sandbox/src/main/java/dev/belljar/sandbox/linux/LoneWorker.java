package dev.belljar.sandbox.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.sandbox.Ending;
import dev.belljar.sandbox.Ending.Exit;
import dev.belljar.sandbox.Frame;
import dev.belljar.sandbox.Leftovers;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.OutputListener.Channel;
import dev.belljar.sandbox.Program;
import dev.belljar.sandbox.Worker;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A forked worker with no supervisor. The host holds its pipes, and the template, which is its parent, reports its exit.
 * Its sandbox's PID 1 does nothing: see guest/belljar_guest/template.py.
 */
final class LoneWorker implements Worker, AutoCloseable {
    static final int DESCRIPTORS = 4;

    private static final int CHUNK = 1 << 16;
    private static final Duration LOOK_AT_LEFTOVERS = Duration.ofMillis(5);

    // After so many reads, small writes are left to gather in the pipe. Else a loop of prints would keep a core of ours
    // busy.
    private static final int PROMPT_READS = 32;
    private static final Duration GATHER = Duration.ofMillis(1);

    private final NativeGuest guest;
    private final Cgroup cgroup;
    private final UnixSocket report;
    private final Descriptor stdin;
    private final Descriptor score;
    private final Map<Channel, Descriptor> open = new EnumMap<>(Channel.class);
    private final List<Descriptor> all;
    private final Map<Channel, Long> passed = new EnumMap<>(Channel.class);
    private long limit;
    private int exitToken;
    private int reads;
    private volatile @Nullable Exit exit;
    private Leftovers leftovers = Leftovers.NONE;

    /** @param descriptors its stdin, stdout, stderr and oom_score_adj */
    LoneWorker(NativeGuest guest, Cgroup cgroup, UnixSocket report, List<Descriptor> descriptors) {
        this.guest = guest;
        this.cgroup = cgroup;
        this.report = report;
        this.all = descriptors;
        this.stdin = descriptors.get(0);
        this.open.put(Channel.STDOUT, descriptors.get(1));
        this.open.put(Channel.STDERR, descriptors.get(2));
        this.score = descriptors.get(3);
    }

    /** It has read no code yet, so what it says can be believed. */
    void awaitReady(int token) throws IOException {
        exitToken = token;
        int said = guest.output().read();
        if (said < 0) {
            var words = all.get(2).read(CHUNK).orElse(new byte[0]);
            throw new IOException("its worker did not start: " + new String(words, UTF_8).strip());
        } else if (said != '!') {
            var first = new ByteArrayInputStream(new byte[] {(byte) said});
            Frame.read(new SequenceInputStream(first, guest.output())).expect(Frame.Kind.FAILED);
        }
    }

    @Override
    public void supply(byte[] bytes, boolean last) throws IOException {
        stdin.write(bytes);
        if (last) {
            stdin.close();
        }
    }

    @Override
    public void start(Program program, Optional<Duration> backstop) throws IOException {
        limit = program.outputLimit().bytes();
        // When memory runs out, the kernel should take a running program, and no worker that waits.
        score.write("1000".getBytes(UTF_8));
        byte[] code = program.code().getBytes(UTF_8);
        guest.input()
                .write(ByteBuffer.allocate(Integer.BYTES + code.length)
                        .putInt(code.length)
                        .put(code)
                        .array());
    }

    @Override
    public Ending await(OutputListener listener, Runnable onExit) throws IOException {
        while (exit == null) {
            boolean hadOutput = !open.isEmpty();
            var ready = passOutput(listener, report.descriptor(), Descriptor.FOREVER);
            var mark = hadOutput && open.isEmpty() ? all.get(1).modified() : Instant.EPOCH;
            if (mark.getEpochSecond() == exitToken) { // See guest/belljar_guest/worker.py.
                guest.killProcesses();
                return Ending.of(new Exit(mark.get(ChronoField.NANO_OF_SECOND) & 0xFF, 0), Leftovers.NONE);
            } else if (ready) {
                exit = readExit();
            }
        }
        if (cgroup.hasProcesses()) {
            onExit.run();
            // The program's exit stands, however slow they are to die.
            while (cgroup.hasProcesses() && !guest.wasKilled()) {
                var _ = passOutput(listener, null, LOOK_AT_LEFTOVERS);
            }
        }
        for (var channel : Channel.values()) {
            int count;
            do {
                count = forward(channel, listener);
            } while (count > 0);
        }
        synchronized (this) {
            return Ending.of(exit, leftovers);
        }
    }

    @Override
    public synchronized void kill() {
        if (exit != null) {
            leftovers = Leftovers.of(cgroup.commands());
        }
        guest.killProcesses();
    }

    @Override
    public void close() {
        all.forEach(Descriptor::close);
    }

    /** Waits for one round of events. Returns whether the other descriptor is readable. */
    private boolean passOutput(OutputListener listener, @Nullable Descriptor other, Duration patience)
            throws IOException {
        var watched = new ArrayList<>(open.values());
        if (other != null) {
            watched.add(other);
        }
        var ready = Descriptor.poll(watched, Descriptor.READABLE, patience);
        for (var channel : Channel.values()) {
            if (ready.contains(open.get(channel))) {
                int count = forward(channel, listener);
                if (count > 0 && count < CHUNK / 4 && ++reads > PROMPT_READS) {
                    LockSupport.parkNanos(GATHER.toNanos());
                }
            }
        }
        return ready.contains(other);
    }

    private int forward(Channel channel, OutputListener listener) throws IOException {
        var pipe = open.get(channel);
        if (pipe == null) {
            return 0;
        }
        // Past the limit, copying a flood would cost us CPU that the sandbox's cap does not count.
        var count = passed.getOrDefault(channel, 0L) > limit
                ? pipe.discard(CHUNK)
                : pipe.read(CHUNK).map(bytes -> pass(channel, bytes, listener));
        if (count.equals(Optional.of(0))) {
            open.remove(channel);
        }
        return count.orElse(0);
    }

    private int pass(Channel channel, byte[] bytes, OutputListener listener) {
        if (bytes.length > 0) {
            passed.merge(channel, (long) bytes.length, Long::sum);
            listener.output(channel, bytes);
        }
        return bytes.length;
    }

    private Exit readExit() throws IOException {
        byte[] status = report.input().readNBytes(2);
        if (status.length < 2) {
            throw new EOFException("its template has ended");
        }
        int signal = status[1] & 0x7F;
        return new Exit(signal == 0 ? status[0] & 0xFF : 0, signal);
    }
}
