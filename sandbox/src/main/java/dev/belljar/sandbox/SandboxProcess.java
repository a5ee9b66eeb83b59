package dev.belljar.sandbox;

import dev.belljar.sandbox.OutputListener.Channel;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A process in a sandbox. Closing this kills it, with its process group. */
public final class SandboxProcess implements AutoCloseable {
    private final Multiplexer.Stream stream;
    private final int pid;
    private byte @Nullable [] reply;
    private @Nullable Ending ending;

    SandboxProcess(Multiplexer.Stream stream) {
        this(stream, 0);
    }

    SandboxProcess(Multiplexer.Stream stream, int pid) {
        this.stream = stream;
        this.pid = pid;
    }

    /** As the sandbox's other processes know it. */
    public int pid() {
        return pid;
    }

    /** A write blocks while the process does not read. */
    public OutputStream stdin() {
        return stream.output();
    }

    /** To its process group. */
    public void signal(int number) throws IOException {
        if (number < 1 || number > 64) {
            throw new IllegalArgumentException("There is no signal " + number);
        }
        stream.sendNow(new Frame(Frame.Kind.SIGNAL, new byte[] {(byte) number}));
    }

    public void resize(Command.Terminal size) throws IOException {
        stream.sendNow(Frame.json(Frame.Kind.RESIZE, size));
    }

    /**
     * Returns its exit code once it has ended and its output is closed.
     *
     * @param listener may block, which holds up this process alone
     */
    public int await(OutputListener listener) throws IOException {
        return await(listener, () -> {}).requireExit().code();
    }

    @Override
    public void close() {
        stream.close();
    }

    /** Gives the listener at most one piece of output. Returns how the process ended, once there is no more. */
    public Optional<Ending.Exit> next(OutputListener listener) throws IOException {
        var ended = step(listener, () -> {});
        return ended == null ? Optional.empty() : Optional.of(ended.requireExit());
    }

    Ending await(OutputListener listener, Runnable onExit) throws IOException {
        while (true) {
            var ended = step(listener, onExit);
            if (ended != null) {
                return ended;
            }
        }
    }

    private @Nullable Ending step(OutputListener listener, Runnable onExit) throws IOException {
        if (ending == null) {
            var frame = stream.receive();
            switch (frame.kind()) {
                case STDOUT -> listener.output(Channel.STDOUT, frame.payload());
                case STDERR -> listener.output(Channel.STDERR, frame.payload());
                case EXITED -> onExit.run();
                case REPLY -> reply = frame.payload();
                default -> ending = frame.expect(Frame.Kind.ENDED).as(Ending.class);
            }
        }
        return ending;
    }

    Optional<byte[]> reply() {
        return Optional.ofNullable(reply);
    }
}
