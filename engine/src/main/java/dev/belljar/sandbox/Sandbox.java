package dev.belljar.sandbox;

import dev.belljar.core.Cancellation;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;

/** A confined guest with a worker waiting for its code. Used by one thread at a time, and by one owner ever. */
public final class Sandbox implements AutoCloseable {
    private static final Duration START_LIMIT = Duration.ofSeconds(60);
    private static final Duration TRANSFER_LIMIT = Duration.ofMinutes(10);

    private final Guest guest;
    private final Wire wire;
    private final Transfer transfer;
    private Usage atReady = Usage.UNKNOWN;

    private Sandbox(Guest guest) {
        this.guest = guest;
        this.wire = new Wire(guest.output(), guest.input());
        this.transfer = new Transfer(wire);
    }

    /** Returns once the guest has checked its own confinement and its worker waits. */
    public static Sandbox start(Backend backend, Profile profile) throws IOException {
        var sandbox = new Sandbox(backend.start(profile));
        try {
            sandbox.send(Frame.json(Frame.Kind.SETUP, Messages.Setup.of(profile, sandbox.guest)));
            sandbox.prepare(new Messages.Prepare(profile.language().wireName(), profile.session()));
            return sandbox;
        } catch (IOException | RuntimeException e) {
            sandbox.close();
            throw e;
        }
    }

    /** Starts the worker for the next run. Scratch files stay as the last run left them. */
    public void prepare(Language language) throws IOException {
        prepare(new Messages.Prepare(language.wireName(), false));
    }

    private void prepare(Messages.Prepare request) throws IOException {
        settle();
        var alarm = new Alarm(START_LIMIT, guest::kill);
        try (alarm) {
            send(Frame.json(Frame.Kind.PREPARE, request));
            awaitReady();
        } catch (GuestFailure e) {
            throw e;
        } catch (IOException e) {
            String cause =
                    alarm.hasRung() ? "it was not ready within " + START_LIMIT.toSeconds() + " s" : e.getMessage();
            throw new IOException((cause + ". " + guest.diagnostics()).strip(), e);
        }
    }

    /**
     * Puts a file where none is, in the working directory. Files travel in batches, so a {@link StagingException} may
     * come from a later call of this, or from {@link #run}. Any other exception is the source's own: that file is left
     * out, and the sandbox can go on.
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

    /** Removes the file at the path, if there is one, and forgets it. */
    public void unstage(String path) throws IOException {
        settle();
        wire.send(List.of(Frame.json(Frame.Kind.UNSTAGE, new Messages.Removed(path)), Frame.empty(Frame.Kind.SETTLE)));
        awaitReady();
    }

    /**
     * Removes all from the working directory but the known files that have their known content, and the folders that
     * were there at the last {@link #collect}.
     *
     * @return the known paths that are missing now, and are forgotten
     */
    public List<String> reset() throws IOException {
        settle();
        wire.send(List.of(Frame.empty(Frame.Kind.RESET)));
        var missing = new java.util.ArrayList<String>();
        for (var frame = wire.receive(); frame.kind() != Frame.Kind.COLLECTED; frame = wire.receive()) {
            missing.add(
                    frame.expect(Frame.Kind.REMOVED).as(Messages.Removed.class).path());
        }
        return missing;
    }

    /**
     * After a run, reports how the working directory differs from what was last staged or collected.
     *
     * @return false if there were more entries than the cap; then no file is reported as removed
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

    private void awaitReady() throws IOException {
        var metered =
                wire.receive().expect(Frame.Kind.READY).as(Messages.Ready.class).usage();
        atReady = metered == null ? guest.usage() : metered.toUsage();
    }

    /** Waits until the staged files are in place, so that neither the deadline nor the CPU time counts them. */
    private void settle() throws StagingException {
        if (!transfer.hasBatch()) {
            return;
        }
        try (var _ = new Alarm(TRANSFER_LIMIT, guest::kill)) {
            transfer.endBatch();
            awaitReady();
        } catch (IOException e) {
            throw notStaged(e);
        }
    }

    private StagingException notStaged(IOException failure) {
        if (failure instanceof GuestFailure own) {
            return new StagingException(String.valueOf(own.getMessage()), own.isOutOfRoom(), own);
        }
        return diedOfMemory()
                ? new StagingException("the sandbox's memory, which holds its files, is full", true, failure)
                : new StagingException("the sandbox ended while it took its files", false, failure);
    }

    private boolean diedOfMemory() {
        guest.kill();
        return guest.usage().since(atReady).memoryKills() > 0;
    }

    private void send(Frame frame) {
        try {
            wire.send(List.of(frame));
        } catch (IOException e) {
            // The guest has died. Its reason, if it gave one, is still to be read.
            guest.kill();
        }
    }
}
