package dev.belljar.sandbox;

import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.core.Stat;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A confined guest, for one owner ever. Its processes and connections may be used by many threads at once; its files, its
 * program and its freezing by one at a time.
 */
public final class Sandbox implements AutoCloseable {
    static final Duration TRANSFER_LIMIT = Duration.ofMinutes(10);
    private static final Duration START_LIMIT = Duration.ofSeconds(60);

    private final Guest guest;
    private final Profile profile;
    private final Multiplexer connection;
    private final Transfer transfer;
    private Optional<Worker> loneWorker = Optional.empty();
    private Optional<Multiplexer.Stream> expiry = Optional.empty();
    private Usage atReady = Usage.UNKNOWN;

    Sandbox(Guest guest, Profile profile) {
        this.guest = guest;
        this.profile = profile;
        this.connection = new Multiplexer(guest.output(), guest.input());
        this.transfer = new Transfer(connection);
    }

    /** Does now what a process's first exchange with a guest would wait for. */
    public static void learnMessages() {
        Json.learnToWrite(Messages.Setup.class, Mount.Call.class, Messages.Start.class);
        Json.learnToRead(Messages.Done.class, Ending.class);
    }

    /** Returns once the guest has checked its own confinement and its worker waits. */
    public static Sandbox start(Backend backend, Profile profile) throws IOException {
        return start(backend, profile, Optional.empty());
    }

    static Sandbox start(Backend backend, Profile profile, Optional<Volume> volume) throws IOException {
        var sandbox = new Sandbox(backend.start(profile), profile);
        var alarm = new Alarm(START_LIMIT, sandbox.guest::kill);
        try (alarm) {
            sandbox.setUp(volume);
            return sandbox;
        } catch (GuestFailure | RuntimeException e) {
            sandbox.close();
            throw e;
        } catch (IOException e) {
            try (sandbox) {
                String cause =
                        alarm.hasRung() ? "it was not ready within " + START_LIMIT.toSeconds() + " s" : e.getMessage();
                throw new IOException((cause + ". " + sandbox.guest.diagnostics()).strip(), e);
            }
        }
    }

    private void setUp(Optional<Volume> volume) throws IOException {
        // As a time, it is long past, so no pipe has it by itself. See guest/belljar_guest/worker.py.
        int exitToken = ThreadLocalRandom.current().nextInt(1, 1 << 30);
        try {
            if (!guest.isForked()) {
                GuestProgram.load(profile, guest.input());
            }
            String shared = volume.isEmpty() ? "none" : profile.use() == Profile.Use.VOLUME ? "new" : "given";
            Frame.json(Frame.Kind.SETUP, Messages.Setup.of(profile, guest, shared, exitToken))
                    .writeTo(guest.input());
        } catch (IOException e) {
            guest.kill(); // It has died. Its reason, if it gave one, is still to be read.
        }
        if (volume.isPresent()) {
            volume.get().passThrough(guest);
        }
        loneWorker = guest.awaitLoneWorker(exitToken);
        var metered = loneWorker.isPresent()
                ? null
                : Frame.read(guest.output())
                        .expect(Frame.Kind.READY)
                        .as(Messages.Done.class)
                        .usage();
        atReady = metered == null ? new Usage(guest.cpuSoFar(), Optional.empty(), 0) : metered.toUsage();
    }

    /**
     * Gives the worker its one program, and returns when nothing in the sandbox runs any more. In a session, runs a cell,
     * and returns when all processes are stopped.
     *
     * @param listener holds up the program while it blocks
     * @throws StagingException if the files did not arrive; nothing has run
     * @throws IOException if the sandbox failed, which is never a result
     */
    public Outcome run(Program program, OutputListener listener, Cancellation cancellation) throws IOException {
        settle();
        if (profile.session() && !guest.duties().contains(Guest.Duty.METER)) {
            atReady = guest.usage();
        }
        var worker = loneWorker.isPresent() ? loneWorker.get() : new SupervisedWorker(connection);
        return new Execution(guest, worker, atReady, program).run(profile.limits(), this::load, listener, cancellation);
    }

    private Load load() throws IOException {
        var seen = guest.load();
        if (seen.isPresent() || loneWorker.isPresent()) {
            return seen.orElseThrow(() -> new IOException("its cgroup has gone"));
        }
        return connection
                .open(Frame.empty(Frame.Kind.MEASURE))
                .receive()
                .expect(Frame.Kind.DONE)
                .as(Load.class);
    }

    /** Starts a process beside any others. If the command cannot be executed, it says why and exits with 126. */
    public SandboxProcess spawn(Command command) throws IOException {
        var opener = Frame.json(Frame.Kind.SPAWN, command);
        if (opener.payload().length > Frame.MAX_PAYLOAD) {
            throw new IllegalArgumentException("A command with its environment must be under 1 MiB");
        }
        settle();
        var stream = open(opener);
        var started = stream.receive().expect(Frame.Kind.READY).as(Messages.Started.class);
        return new SandboxProcess(stream, started.pid());
    }

    /**
     * For a sandbox that lasts. From now on a thread of its own reads from the guest, and virtual threads may use it.
     *
     * @param onEnd runs on that thread when the guest has gone
     */
    public void attend(Runnable onEnd) {
        connection.readAhead(onEnd);
    }

    /** Where the kill switch may fail, has the sandbox end itself after this time, in place of any earlier one. */
    public synchronized void expireAfter(Duration time) throws IOException {
        if (guest.duties().contains(Guest.Duty.BACKSTOP)) {
            expiry.ifPresent(Multiplexer.Stream::close);
            expiry = Optional.of(open(Frame.json(Frame.Kind.EXPIRE, Map.of("seconds", time.toSeconds()))));
        }
    }

    /** The CPU time of all that has run in it. */
    public Duration cpuSoFar() throws IOException {
        var seen = guest.duties().contains(Guest.Duty.METER) ? Optional.<Duration>empty() : guest.cpuSoFar();
        return seen.isPresent() ? seen.get() : Duration.ofNanos(load().cpuNanos());
    }

    /** Throws {@link GuestFailure} if nothing in the sandbox listens on the port. */
    public GuestSocket connect(int port) throws IOException {
        if (port < 1 || port > 0xFFFF) {
            throw new IllegalArgumentException("There is no port " + port);
        }
        try {
            return connect(port, false);
        } catch (GuestFailure refused) {
            // A server that was given the name localhost may have taken that address alone.
            try {
                return connect(port, true);
            } catch (GuestFailure again) {
                throw refused;
            }
        }
    }

    private GuestSocket connect(int port, boolean ipv6) throws IOException {
        var stream = open(Frame.json(Frame.Kind.CONNECT, Map.of("port", port, "ipv6", ipv6)));
        stream.receive().expect(Frame.Kind.READY);
        return new GuestSocket(stream);
    }

    public boolean hasTunnel() {
        return profile.tunnel().isPresent();
    }

    /** One at a time. A session's must be closed between its cells. */
    public Tunnel tunnel(Tunnel.Server server) {
        if (!hasTunnel()) {
            throw new IllegalStateException("This sandbox has no tunnel");
        }
        var tunnel = new Tunnel(connection, server);
        Threads.BLOCKING.execute(tunnel::acceptAll);
        return tunnel;
    }

    /** Waits for any file operation, during which the sandbox may be frozen. */
    private synchronized Multiplexer.Stream open(Frame opener) throws IOException {
        var stream = supervised().open(opener);
        stream.flush();
        return stream;
    }

    /** Returns once every process is stopped. One that keeps waking itself is killed. */
    public void freeze() throws IOException {
        order(Frame.Kind.FREEZE);
    }

    public void thaw() throws IOException {
        order(Frame.Kind.THAW);
    }

    private void order(Frame.Kind kind) throws IOException {
        settle();
        try (var _ = limit()) {
            connection.open(Frame.empty(kind)).receive().expect(Frame.Kind.DONE);
        }
    }

    /**
     * Puts a file in the working directory, in place of whatever is at its path or in its way. Files travel in batches,
     * so a {@link StagingException} may come from any later call. Any other exception is the source's own: then no
     * file is at that path, and the sandbox can go on.
     *
     * @param content is read up to the file's size, and not closed
     * @return the SHA-256 of what was staged
     * @throws EOFException if the content is shorter than the file's size
     */
    public synchronized String stage(StagedFile file, InputStream content) throws IOException {
        try (var _ = limit()) {
            return transfer.stage(file, content);
        } catch (FileBatch.Undelivered e) {
            throw notStaged(e);
        }
    }

    /** Makes a folder or a link, or sets the mode and time of a known file. This travels with the staged files. */
    public synchronized void stage(Stat entry) throws IOException {
        try (var _ = limit()) {
            transfer.stage(entry);
        } catch (FileBatch.Undelivered e) {
            throw notStaged(e);
        }
    }

    /** Removes whatever is at the path, and forgets it. This travels with the staged files. */
    public synchronized void unstage(String path) throws IOException {
        try (var _ = limit()) {
            transfer.unstage(path);
        } catch (FileBatch.Undelivered e) {
            throw notStaged(e);
        }
    }

    /**
     * Removes all from a session's working directory that is not as it was last staged or collected.
     *
     * @return the known paths that are missing now, and are forgotten
     */
    public synchronized List<String> reset() throws IOException {
        settle();
        try (var _ = limit()) {
            return transfer.reset();
        }
    }

    /**
     * Reports how the working directory differs from what was last staged or collected. No process runs meanwhile.
     *
     * @return false if there were more entries or reports than their caps
     */
    public synchronized boolean collect(Collector.Caps caps, Collector collector) throws IOException {
        settle();
        try (var _ = limit()) {
            return transfer.collect(caps, collector);
        } catch (EOFException e) {
            throw diedOfMemory() ? new IOException("the run left too little memory to collect its files", e) : e;
        }
    }

    /** The same for a folder outside the working directory, whose files it then removes. */
    public synchronized boolean take(String folder, Collector.Caps caps, Collector collector) throws IOException {
        settle();
        try (var _ = limit()) {
            return transfer.take(folder, caps, collector);
        }
    }

    /** Some of the files that lie in a folder, by absolute paths. The code chose them, so they are for a warning only. */
    public synchronized List<String> list(String folder) throws IOException {
        try (var _ = limit()) {
            var listed = connection.open(new Frame(Frame.Kind.LIST, folder.getBytes(StandardCharsets.UTF_8)));
            return listed.receive()
                    .expect(Frame.Kind.DONE)
                    .as(Messages.Listed.class)
                    .paths();
        }
    }

    /** False once a collection has met something that staging could not bring back, such as a hard link or a FIFO. */
    public synchronized boolean isPlain() {
        return transfer.isPlain();
    }

    /** In bytes, with its scratch files. It answers at once: with zero where that is unknown. */
    public long memoryInUse() {
        return guest.memoryInUse();
    }

    /** False once the supervisor is known to have died, as a ready one does with its template or its engine. */
    public boolean isAlive() {
        return guest.isAlive();
    }

    @Override
    public void close() {
        guest.close();
    }

    /** Waits until the staged files are in place, so that neither the deadline nor the CPU time counts them. */
    public synchronized void settle() throws StagingException {
        if (!transfer.hasBatch()) {
            return;
        }
        var dropped = new ArrayList<String>();
        Messages.Done ready;
        try (var _ = limit()) {
            ready = transfer.endBatch(dropped);
        } catch (IOException e) {
            throw notStaged(e);
        }
        atReady = ready.usage() == null ? guest.usage() : ready.usage().toUsage();
        var refusal = ready.refusal();
        if (refusal != null) {
            var cause = new GuestFailure(refusal.reason(), refusal.message());
            throw new StagingException(refusal.message(), cause.isOutOfRoom(), dropped, cause);
        }
    }

    /** Guards each exchange with the supervisor that should not take long. */
    private Alarm limit() {
        var _ = supervised();
        return new Alarm(TRANSFER_LIMIT, guest::kill);
    }

    private Multiplexer supervised() {
        if (profile.use() == Profile.Use.PROGRAM) {
            throw new IllegalStateException("This sandbox is for one program alone");
        }
        return connection;
    }

    private StagingException notStaged(IOException failure) {
        if (diedOfMemory()) {
            boolean own = !guest.usage().wasStarvedWithin(profile.limits().memory());
            String full = own ? "the sandbox's memory, which holds its files," : "the server's --total-memory";
            return new StagingException(full + " is full", own, List.of(), failure);
        }
        String cause = failure instanceof GuestFailure
                ? String.valueOf(failure.getMessage())
                : "the sandbox ended while it took its files";
        return new StagingException(cause, false, List.of(), failure);
    }

    /** For one that has failed. It is killed, if it was not yet dead. */
    public boolean diedOfMemory() {
        guest.kill();
        return guest.usage().since(atReady).memoryKills() > 0;
    }
}
