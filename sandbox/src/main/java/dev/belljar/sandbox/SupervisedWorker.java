package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;

/** A worker that is reached through its supervisor. */
final class SupervisedWorker implements Worker {
    private final Multiplexer.Stream stream;
    private final SandboxProcess process;
    private volatile boolean started;

    SupervisedWorker(Multiplexer connection) throws IOException {
        this.stream = connection.open(Frame.empty(Frame.Kind.RUN));
        this.process = new SandboxProcess(stream);
    }

    @Override
    public void supply(byte[] stdin, boolean last) throws IOException {
        stream.write(stdin, 0, stdin.length);
        if (last) {
            stream.send(Frame.empty(Frame.Kind.DATA));
        }
        if (started) {
            stream.flush();
        }
    }

    @Override
    public void start(Program program, Optional<Duration> backstop) throws IOException {
        byte[] code = program.code().getBytes(UTF_8);
        for (int from = 0; from < code.length; from += Frame.MAX_PAYLOAD) {
            int to = Math.min(code.length, from + Frame.MAX_PAYLOAD);
            stream.send(new Frame(Frame.Kind.CODE, Arrays.copyOfRange(code, from, to)));
        }
        started = true;
        stream.sendNow(Frame.json(
                Frame.Kind.START,
                new Messages.Start(
                        program.outputLimit().bytes(),
                        backstop.map(time -> time.toMillis() / 1000.0).orElse(null),
                        program.cell().orElse(null))));
    }

    @Override
    public Ending await(OutputListener listener, Runnable onExit) throws IOException {
        return process.await(listener, onExit);
    }

    @Override
    public void kill() throws IOException {
        stream.sendNow(Frame.empty(Frame.Kind.KILL));
    }

    @Override
    public Optional<byte[]> reply() {
        return process.reply();
    }
}
