package dev.belljar.sandbox;

import dev.belljar.sandbox.OutputListener.Channel;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A process in a sandbox. Closing this kills it, with its process group. */
public final class SandboxProcess implements AutoCloseable {
    private final Multiplexer.Stream stream;
    private byte @Nullable [] reply;

    SandboxProcess(Multiplexer.Stream stream) {
        this.stream = stream;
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

    Ending await(OutputListener listener, Runnable onExit) throws IOException {
        while (true) {
            var frame = stream.receive();
            switch (frame.kind()) {
                case STDOUT -> listener.output(Channel.STDOUT, frame.payload());
                case STDERR -> listener.output(Channel.STDERR, frame.payload());
                case EXITED -> onExit.run();
                case REPLY -> reply = frame.payload();
                default -> {
                    return frame.expect(Frame.Kind.ENDED).as(Ending.class);
                }
            }
        }
    }

    Optional<byte[]> reply() {
        return Optional.ofNullable(reply);
    }
}
