package dev.belljar.e2b;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.lasting.SandboxInfo;
import dev.belljar.sandbox.Command;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.Threads;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A shell in a sandbox that a server has, reached as the SDKs reach it. */
public final class RemoteShell implements AutoCloseable {
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final String url;
    private final SandboxInfo sandbox;
    private final CompletableFuture<Integer> pid = new CompletableFuture<>();

    public RemoteShell(String url, SandboxInfo sandbox) {
        this.url = url;
        this.sandbox = sandbox;
    }

    /** Returns its exit code. Without a terminal, it reads its commands from the input. */
    public int run(Optional<Command.Terminal> terminal, InputStream input, OutputListener output) throws IOException {
        var request = Json.object();
        var process = request.putObject("process").put("cmd", "/bin/bash");
        process.putArray("args").add("-l");
        terminal.ifPresent(size -> {
            process.putObject("envs").put("TERM", "xterm-256color");
            request.set("pty", pty(size));
        });
        try (var events = send("Start", Rpc.STREAM, Rpc.frame(request))) {
            Threads.BLOCKING.execute(() -> feed(input, terminal.isPresent()));
            for (var next = Rpc.next(events); next.isPresent(); next = Rpc.next(events)) {
                next.get().object("error").text("message").ifPresent(message -> {
                    throw new BelljarException(ErrorCode.UNAVAILABLE, message);
                });
                var event = next.get().object("event");
                event.object("start").count("pid").ifPresent(pid::complete);
                var data = event.object("data");
                data.bytes("stdout")
                        .or(() -> data.bytes("pty"))
                        .ifPresent(bytes -> output.output(OutputListener.Channel.STDOUT, bytes));
                data.bytes("stderr").ifPresent(bytes -> output.output(OutputListener.Channel.STDERR, bytes));
                if (event.has("end")) {
                    return event.json().at("/end/exitCode").asInt() & 0xFF;
                }
            }
        }
        throw new EOFException("the sandbox ended");
    }

    public void resize(Command.Terminal size) {
        var _ = tell("Update", Json.object().set("pty", pty(size)));
    }

    @Override
    public void close() {
        client.shutdownNow();
    }

    private void feed(InputStream input, boolean onTerminal) {
        byte[] buffer = new byte[16 << 10];
        try {
            for (int count; (count = input.read(buffer)) >= 0; ) {
                if (!tell(
                        "SendInput",
                        Json.object()
                                .set(
                                        "input",
                                        Json.object()
                                                .put(onTerminal ? "pty" : "stdin", Arrays.copyOf(buffer, count))))) {
                    return;
                }
            }
        } catch (IOException e) {
            // That is its end too.
        }
        var _ = tell("CloseStdin", Json.object());
    }

    /** False once the shell has ended. */
    private boolean tell(String method, ObjectNode request) {
        request.putObject("process").put("pid", pid.join());
        try (var reply = send(method, E2bExchange.JSON, Json.bytes(request))) {
            return reply.readAllBytes().length > 0;
        } catch (IOException | BelljarException e) {
            return false;
        }
    }

    private InputStream send(String method, String type, byte[] body) throws IOException {
        var request = HttpRequest.newBuilder(URI.create(url + ProcessService.PREFIX + method))
                .header("Content-Type", type)
                .header(E2b.ID_HEADER, sandbox.id())
                .header(SandboxAuth.TOKEN, sandbox.token())
                .POST(HttpRequest.BodyPublishers.ofByteArray(body));
        try {
            var reply = client.send(request.build(), HttpResponse.BodyHandlers.ofInputStream());
            if (reply.statusCode() != 200) {
                reply.body().close();
                throw new IOException("it answered with the status " + reply.statusCode());
            }
            return reply.body();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    private static JsonNode pty(Command.Terminal size) {
        return Json.object().set("size", Json.object().put("rows", size.rows()).put("cols", size.columns()));
    }
}
