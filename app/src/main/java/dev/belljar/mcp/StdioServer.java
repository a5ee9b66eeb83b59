package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.approval.Approvals;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.tool.Catalogue;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** MCP on a pair of streams, one message to a line, as the account {@code local}. */
public final class StdioServer {
    private static final Duration TIME_TO_FINISH = Duration.ofSeconds(10);
    private static final Duration TIME_TO_DIE = Duration.ofSeconds(5);

    private final Dispatcher dispatcher;
    private final ByteSize maxLine;
    private final OutputStream output;
    private final Cancellation gone = new Cancellation();
    private final Phaser unanswered = new Phaser(1);
    private boolean takesForms;

    public StdioServer(Catalogue tools, Approvals approvals, Settings settings, OutputStream output) {
        this.dispatcher = new Dispatcher(tools, approvals, settings, (_, _) -> {});
        this.maxLine = tools.maxRequestSize();
        this.output = new BufferedOutputStream(output);
    }

    /** Returns when the input has ended, and the calls that came before that have finished or been cancelled. */
    public void serve(InputStream input) throws IOException {
        var lines = new LineStream(input);
        try {
            while (!gone.isCancelled() && lines.next()) {
                receive(lines);
            }
        } finally {
            int phase = unanswered.arrive();
            awaitAnswers(phase, TIME_TO_FINISH);
            awaitAnswers(phase, TIME_TO_DIE);
        }
    }

    private void receive(InputStream line) throws IOException {
        byte[] bytes = line.readNBytes(Math.toIntExact(maxLine.bytes() + 1));
        if (bytes.length > maxLine.bytes()) {
            var id = RequestIds.find(new SequenceInputStream(new ByteArrayInputStream(bytes), line));
            reply(RpcResponse.invalid(id, "The message is over the limit of " + maxLine + ". Send less."));
            return;
        }
        try {
            var message = Json.parse(bytes, "The line");
            if (HandshakeProtocol.isInitialize(message)) {
                takesForms = HandshakeProtocol.takesForms(message);
            }
            if (!message.isMissingNode()) {
                var peer = new Sender(
                        Caller.LOCAL,
                        Optional.of("stdio"),
                        Optional.empty(),
                        gone,
                        takesForms,
                        false,
                        Routing.NONE,
                        this::send);
                unanswered.register();
                var _ = dispatcher
                        .accept(message, peer, this::reply)
                        .whenComplete((_, _) -> unanswered.arriveAndDeregister());
            }
        } catch (BelljarException e) {
            reply(RpcResponse.unreadable(bytes, e));
        }
    }

    /** Cancels the calls that outlast its patience. */
    private void awaitAnswers(int phase, Duration patience) {
        try {
            unanswered.awaitAdvanceInterruptibly(phase, patience.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (TimeoutException e) {
            gone.cancel();
        }
    }

    private void reply(RpcResponse answer) {
        send(answer.message());
    }

    private boolean send(JsonNode message) {
        try {
            synchronized (output) {
                Json.write(output, message);
                output.write('\n');
                output.flush();
            }
            return true;
        } catch (IOException e) {
            gone.cancel();
            return false;
        }
    }
}
