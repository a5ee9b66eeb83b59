package dev.belljar.sandbox;

import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.core.Mode;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A confined guest with a worker waiting for its code. Used by one thread at a time, and by one owner ever. */
public final class Sandbox implements AutoCloseable {
    private static final Duration START_LIMIT = Duration.ofSeconds(60);
    private static final Duration TRANSFER_LIMIT = Duration.ofMinutes(10);

    private final Guest guest;
    private final Wire wire;
    private final Transfer transfer;
    private Usage atReady = Usage.UNKNOWN;

    Sandbox(Guest guest) {
        this.guest = guest;
        this.wire = new Wire(guest.output(), guest.input());
        this.transfer = new Transfer(wire);
    }

    /** Does now what a process's first exchange with a guest would wait for. */
    public static void learnMessages() {
        Json.learnToWrite(Messages.Setup.class, Messages.Scratch.class, Messages.Prepare.class, Messages.Start.class);
        Json.learnToRead(Messages.Ready.class, Messages.Exited.class);
    }

    /** Returns once the guest has checked its own confinement and its worker waits. */
    public static Sandbox start(Backend backend, Profile profile) throws IOException {
        var sandbox = new Sandbox(backend.start(profile));
        try {
            var frames = new ArrayList<Frame>();
            if (profile.session()) {
                frames.add(GuestProgram.sessionSource());
            }
            frames.add(Frame.json(Frame.Kind.SETUP, Messages.Setup.of(profile, sandbox.guest)));
            frames.add(preparation(profile.language(), profile.session()));
            sandbox.prepare(frames);
            return sandbox;
        } catch (IOException | RuntimeException e) {
            sandbox.close();
            throw e;
        }
    }

    /** Starts the worker for the next run. Scratch files stay as the last run left them. */
    public void prepare(Language language) throws IOException {
        prepare(List.of(preparation(language, false)));
    }

    private static Frame preparation(Language language, boolean session) {
        return Frame.json(Frame.Kind.PREPARE, new Messages.Prepare(language.wireName(), session));
    }

    private void prepare(List<Frame> request) throws IOException {
        settle();
        var alarm = new Alarm(START_LIMIT, guest::kill);
        try (alarm) {
            send(request);
            note(wire.receive().expect(Frame.Kind.READY).as(Messages.Ready.class));
        } catch (GuestFailure e) {
            throw e;
        } catch (IOException e) {
            String cause =
                    alarm.hasRung() ? "it was not ready within " + START_LIMIT.toSeconds() + " s" : e.getMessage();
            throw new IOException((cause + ". " + guest.diagnostics()).strip(), e);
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
    public String stage(StagedFile file, InputStream content) throws IOException {
        try (var _ = new Alarm(TRANSFER_LIMIT, guest::kill)) {
            return transfer.stage(file, content);
        } catch (Batch.Undelivered e) {
            throw notStaged(e);
        }
    }

    /**
     * Runs the program to its end. Nothing of it is left running afterwards.
     *
     * @param listener must not block
     * @throws StagingException if the files did not arrive
     * @throws IOException if the sandbox failed, which is never a result
     */
    public Outcome run(Program program, OutputListener listener, Cancellation cancellation) throws IOException {
        settle();
        return new Execution(guest, wire, atReady, program).run(listener, cancellation);
    }

    /**
     * Runs a cell in a sandbox of {@link Profile#asSession}. All of the session's processes are stopped afterwards.
     *
     * @param listener must not block
     * @throws StagingException if the files did not arrive; the cell has not run
     * @throws IOException if the sandbox failed, which is never a result
     */
    public CellOutcome run(Cell cell, OutputListener listener, Cancellation cancellation) throws IOException {
        settle();
        var execution = new CellExecution(guest, wire, atReady, cell);
        var outcome = execution.run(listener, cancellation);
        atReady = execution.counters();
        return outcome;
    }

    /** Sets the mode of a known file, or else of a folder, which it makes. This travels with the staged files. */
    public void stageMode(String path, Mode mode) throws IOException {
        try (var _ = new Alarm(TRANSFER_LIMIT, guest::kill)) {
            transfer.stageMode(path, mode);
        } catch (Batch.Undelivered e) {
            throw notStaged(e);
        }
    }

    /** Removes the file at the path, if there is one, and forgets it. This travels with the staged files. */
    public void unstage(String path) throws IOException {
        try (var _ = new Alarm(TRANSFER_LIMIT, guest::kill)) {
            transfer.unstage(path);
        } catch (Batch.Undelivered e) {
            throw notStaged(e);
        }
    }

    /**
     * Removes all from a session's working directory but the known files that have their known content, and the folders that
     * were there at the last {@link #collect}.
     *
     * @return the known paths that are missing now, and are forgotten
     */
    public List<String> reset() throws IOException {
        settle();
        try (var _ = new Alarm(TRANSFER_LIMIT, guest::kill)) {
            return transfer.reset();
        }
    }

    /**
     * After a run, reports how the working directory differs from what was last staged or collected.
     *
     * @return false if there were more entries or reports than their caps; then no file is reported as removed
     */
    public boolean collect(Collector.Caps caps, Collector collector) throws IOException {
        settle();
        try (var _ = new Alarm(TRANSFER_LIMIT, guest::kill)) {
            return transfer.collect(caps, collector);
        } catch (EOFException e) {
            throw diedOfMemory() ? new IOException("the run left too little memory to collect its files", e) : e;
        }
    }

    /** After a run, takes the figures that it showed: at most 8, of 8 MiB together. */
    public Figures figures() throws IOException {
        settle();
        try (var _ = new Alarm(TRANSFER_LIMIT, guest::kill)) {
            return transfer.figures();
        }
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
    public void settle() throws StagingException {
        if (!transfer.hasBatch()) {
            return;
        }
        var dropped = new ArrayList<String>();
        Messages.Ready ready;
        try (var _ = new Alarm(TRANSFER_LIMIT, guest::kill)) {
            ready = transfer.endBatch(dropped);
        } catch (IOException e) {
            throw notStaged(e);
        }
        note(ready);
        var refusal = ready.refusal();
        if (refusal != null) {
            var cause = new GuestFailure(refusal.reason(), refusal.message());
            throw new StagingException(refusal.message(), cause.isOutOfRoom(), dropped, cause);
        }
    }

    private void note(Messages.Ready ready) {
        var metered = ready.usage();
        atReady = metered == null ? guest.usage() : metered.toUsage();
    }

    private StagingException notStaged(IOException failure) {
        if (diedOfMemory()) {
            return new StagingException(
                    "the sandbox's memory, which holds its files, is full", true, List.of(), failure);
        }
        String cause = failure instanceof GuestFailure
                ? String.valueOf(failure.getMessage())
                : "the sandbox ended while it took its files";
        return new StagingException(cause, false, List.of(), failure);
    }

    private boolean diedOfMemory() {
        guest.kill();
        return guest.usage().since(atReady).memoryKills() > 0;
    }

    private void send(List<Frame> frames) {
        try {
            wire.send(frames);
        } catch (IOException e) {
            // The guest has died. Its reason, if it gave one, is still to be read.
            guest.kill();
        }
    }
}
