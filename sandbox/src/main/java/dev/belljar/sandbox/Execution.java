package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.Cancellation;
import dev.belljar.sandbox.OutputListener.Channel;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The host's side of one run. */
final class Execution {
    /** How long the supervisor has to kill the program and hand over its last output, before it is killed too. */
    private static final Duration GRACE = Duration.ofSeconds(2);

    private static final int STDIN_CHUNK = 32 * 1024;

    private final Guest guest;
    private final Wire wire;
    private final Usage before;
    private final Program program;
    private final Deadline deadline;
    private final Map<Channel, Long> printed = new EnumMap<>(Channel.class);
    private volatile boolean feeding;

    Execution(Guest guest, Wire wire, Usage before, Program program) {
        this.guest = guest;
        this.wire = wire;
        this.before = before;
        this.program = program;
        this.deadline = new Deadline(guest, wire, GRACE);
    }

    Outcome run(OutputListener listener, Cancellation cancellation) throws IOException {
        try (deadline) {
            try {
                deadline.start(frames(), program.timeout(), cancellation);
                Messages.Exited exited;
                try (var _ = program.cpuLimit().map(this::watchCpu).orElse(null)) {
                    exited = relay(listener);
                }
                var metered = exited.usage();
                var usage = (metered == null ? guest.usage() : metered.toUsage()).since(before);
                return deadline.afterExit(exited.status(), exited.signal(), usage)
                        .leaving(exited.leftovers());
            } catch (IOException e) {
                return deadline.afterSupervisorDied(e, before);
            }
        }
    }

    private CpuWatch watchCpu(Duration limit) {
        return new CpuWatch(guest, before.cpu(), limit, () -> deadline.stop(EndedBy.TIMEOUT));
    }

    private List<Frame> frames() {
        var frames = new ArrayList<>(Wire.split(Frame.Kind.CODE, program.code().getBytes(UTF_8)));
        frames.addAll(Wire.split(Frame.Kind.INPUT, program.stdin().getBytes(UTF_8)));
        frames.add(Frame.json(
                Frame.Kind.START,
                new Messages.Start(
                        program.outputLimit().bytes(),
                        program.moreStdin().isPresent(),
                        deadline.backstopSeconds(program.timeout()))));
        return frames;
    }

    private Messages.Exited relay(OutputListener listener) throws IOException {
        while (true) {
            var frame = wire.receive();
            switch (frame.kind()) {
                case STDOUT -> pass(listener, Channel.STDOUT, frame.payload());
                case STDERR -> pass(listener, Channel.STDERR, frame.payload());
                case WANT_STDIN -> beginFeed();
                case MAIN_ENDED -> deadline.mainEnded();
                default -> {
                    return frame.expect(Frame.Kind.EXITED).as(Messages.Exited.class);
                }
            }
        }
    }

    private void pass(OutputListener listener, Channel channel, byte[] bytes) {
        listener.output(channel, bytes);
        long limit = program.outputLimit().bytes();
        if (program.stopsAtOutputLimit()) {
            long total = printed.merge(channel, (long) bytes.length, Long::sum);
            if (total > limit && total - bytes.length <= limit) {
                Threads.BLOCKING.execute(() -> deadline.stop(EndedBy.SIGNAL));
            }
        }
    }

    /** Each request takes a thread until it is answered, so only one may be open. */
    private void beginFeed() throws IOException {
        var stdin = program.moreStdin();
        if (stdin.isEmpty() || feeding) {
            throw new IOException("it asked for stdin out of turn");
        }
        feeding = true;
        Threads.BLOCKING.execute(() -> feed(stdin.get()));
    }

    private void feed(InputStream stdin) {
        byte[] chunk = new byte[STDIN_CHUNK];
        int length;
        try {
            length = Math.max(0, stdin.read(chunk));
        } catch (IOException e) {
            length = 0; // A closed stdin reads as an empty one.
        }
        feeding = false;
        deadline.sendUnlessFinished(new Frame(Frame.Kind.STDIN, Arrays.copyOf(chunk, length)));
    }
}
