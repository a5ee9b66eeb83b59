package dev.belljar.sandbox.linux;

import dev.belljar.sandbox.Frame;
import dev.belljar.sandbox.Guest;
import dev.belljar.sandbox.GuestProgram;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Load;
import dev.belljar.sandbox.Usage;
import dev.belljar.sandbox.Worker;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A native sandbox, or a template. When its PID 1 ends, the kernel ends all other processes in it. */
final class NativeGuest implements Guest {
    private static final int SYS_PIDFD_SEND_SIGNAL = 424;
    private static final int SIGKILL = 9;
    private static final Duration START_LIMIT = Duration.ofSeconds(60);
    private static final Duration DEATH_LIMIT = Duration.ofSeconds(30);

    /** A template that is killed ends only after its last fork has. */
    private static final Duration TEMPLATE_DEATH = Duration.ofMillis(500);

    private static final List<String> HOST_NAMESPACES = Stream.of("user", "mnt", "pid", "net", "ipc", "uts", "cgroup")
            .flatMap(kind -> Machine.current().link("/proc/self/ns/" + kind).stream())
            .toList();

    private record Detached(Descriptor mount) implements DetachedMount {
        @Override
        public void close() {
            mount.close();
        }
    }

    private final UnixSocket.Pair stream;
    private final Cgroup cgroup;
    private final Set<Duty> duties;
    private final Consumer<NativeGuest> onClose;
    private volatile @Nullable Launched launched;
    private volatile @Nullable Descriptor pidfd;
    private volatile @Nullable NativeGuest forkedFrom;
    /** A lone worker's exit is reported here. */
    private volatile @Nullable UnixSocket report;

    private volatile @Nullable LoneWorker loneWorker;
    private volatile boolean killed;
    private boolean closed;

    /** Nothing runs until {@link #launch} or {@link #forkFrom}. */
    NativeGuest(UnixSocket.Pair stream, Cgroup cgroup, Set<Duty> duties, Consumer<NativeGuest> onClose) {
        this.stream = stream;
        this.cgroup = cgroup;
        this.duties = duties;
        this.onClose = onClose;
    }

    /** Makes its cgroup. A template has no limits of its own, only those of all sandboxes together. */
    synchronized void makeCgroup(Optional<Limits> limits) throws IOException {
        requireOpen();
        cgroup.create();
        if (limits.isPresent()) {
            cgroup.limit(limits.get());
        }
    }

    synchronized void launch(Bubblewrap bubblewrap, Start start, Limits limits) throws IOException {
        requireOpen();
        try (var far = stream.far()) {
            launched = bubblewrap.launch(start, limits, cgroup, far);
        }
        try {
            GuestProgram.send(input());
            Frame.empty(Frame.Kind.IDENTIFY).writeTo(input());
            pidfd = receive(1).getFirst();
        } catch (IOException e) {
            String said = diagnostics();
            throw new IOException(said.isEmpty() ? e.getMessage() : said, e);
        }
    }

    /** @param alone whether the fork is to be the worker itself, with no supervisor */
    synchronized void forkFrom(NativeGuest template, boolean alone) throws IOException {
        requireOpen();
        forkedFrom = template;
        var reporting = alone ? UnixSocket.pair() : null;
        report = reporting == null ? null : reporting.near();
        try (var far = stream.far();
                var farReport = reporting == null ? null : reporting.far()) {
            cgroup.withEntrances(entrances -> {
                entrances.addAll(0, farReport == null ? List.of(far) : List.of(far, farReport));
                template.stream.near().sendDescriptors(alone ? 'w' : 's', entrances);
            });
        }
        try {
            pidfd = receive(1).getFirst();
            if (reporting != null) {
                loneWorker = new LoneWorker(this, cgroup, reporting.near(), receive(LoneWorker.DESCRIPTORS));
            }
        } catch (IOException e) {
            throw new IOException("the template made no sandbox. " + template.diagnostics(), e);
        }
    }

    @Override
    public DetachedMount exchangeMount(Optional<DetachedMount> given) throws IOException {
        if (given.orElse(null) instanceof Detached(var mount)) {
            // It asks first, or it might read the descriptor's byte with its set-up.
            if (output().read() != '?') {
                throw new IOException("the guest ended as it started");
            }
            stream.near().sendDescriptors('!', List.of(mount));
        }
        return new Detached(receive(1).getFirst());
    }

    @Override
    public boolean isForked() {
        return forkedFrom != null;
    }

    @Override
    public Optional<Worker> awaitLoneWorker(int exitToken) throws IOException {
        var worker = loneWorker;
        if (worker != null) {
            worker.awaitReady(exitToken);
        }
        return Optional.ofNullable(worker);
    }

    @Override
    public Optional<Load> load() {
        return cgroup.load();
    }

    @Override
    public Optional<Duration> cpuSoFar() {
        return cgroup.cpu();
    }

    @Override
    public Set<Duty> duties() {
        return duties;
    }

    @Override
    public List<String> hostNamespaces() {
        return HOST_NAMESPACES;
    }

    @Override
    public InputStream output() {
        return stream.near().input();
    }

    @Override
    public OutputStream input() {
        return stream.near().output();
    }

    @Override
    public boolean isAlive() {
        try {
            var connection = List.of(stream.near().descriptor());
            return Descriptor.poll(connection, Descriptor.HUNG_UP, Duration.ZERO)
                            .isEmpty()
                    && !hasEnded(Duration.ZERO);
        } catch (IOException e) {
            return false;
        }
    }

    @Override
    public boolean lostItsHost() {
        var template = forkedFrom;
        return template != null && template.hasEnded(TEMPLATE_DEATH);
    }

    @Override
    public void kill() {
        killed = true;
        killProcesses();
        stream.near().shutDown();
        Optional.ofNullable(report).ifPresent(UnixSocket::shutDown);
    }

    boolean wasKilled() {
        return killed;
    }

    void killProcesses() {
        var process = pidfd;
        try {
            if (process != null) {
                process.use(number -> Libc.raw("syscall", SYS_PIDFD_SEND_SIGNAL, number, SIGKILL, 0, 0));
            }
        } catch (IOException e) {
            // Closed, so it is dead already.
        }
    }

    @Override
    public Usage usage() {
        return cgroup.usage();
    }

    @Override
    public long memoryInUse() {
        return cgroup.memoryInUse();
    }

    @Override
    public String diagnostics() {
        var process = launched;
        return process == null ? "" : process.diagnostics();
    }

    @Override
    public void close() {
        kill(); // First, to end a start that holds the lock.
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            kill();
            var _ = hasEnded(DEATH_LIMIT);
            var process = launched;
            if (process != null) {
                process.close();
            }
            var handle = pidfd;
            if (handle != null) {
                handle.close();
            }
            Optional.ofNullable(loneWorker).ifPresent(LoneWorker::close);
            Optional.ofNullable(report).ifPresent(UnixSocket::close);
            stream.far().close();
            stream.near().close();
            cgroup.remove();
        }
        onClose.accept(this);
    }

    private void requireOpen() throws IOException {
        if (closed) {
            throw new IOException("the back end has been closed");
        }
    }

    /** The guest has read no code yet, so what it sends can be believed. */
    private List<Descriptor> receive(int count) throws IOException {
        if (!stream.near().descriptor().awaitReadable(START_LIMIT)) {
            throw new IOException("the guest did not start within " + START_LIMIT.toSeconds() + " s");
        }
        return stream.near().receiveDescriptors(count);
    }

    boolean hasEnded(Duration patience) {
        var process = pidfd;
        try {
            return process == null || process.awaitReadable(patience);
        } catch (IOException e) {
            return true;
        }
    }
}
