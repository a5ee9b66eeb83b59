package dev.belljar.e2b;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import dev.belljar.lasting.LastingSandbox;
import dev.belljar.lasting.RunningCommand;
import dev.belljar.sandbox.Alarm;
import dev.belljar.sandbox.Command;
import dev.belljar.sandbox.Ending;
import dev.belljar.sandbox.OutputListener.Channel;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** envd's commands and terminals. */
record ProcessService(LastingSandbox sandbox, E2bExchange call) {
    static final String PREFIX = "/process.Process/";

    private static final Map<String, Integer> SIGNALS = Map.of("SIGNAL_SIGKILL", 9, "SIGNAL_SIGTERM", 15);

    /** What is done to a command that may end at any moment. */
    private interface Order {
        void give(RunningCommand command) throws IOException;
    }

    void answer(byte[] body) throws IOException {
        var asked = Rpc.message(call, body);
        switch (call.path().substring(PREFIX.length())) {
            case "Start" -> start(asked);
            case "Connect" -> {
                var command = find(asked);
                var events = new Events();
                call.gate().release();
                try (var _ = command.listen(events)) {
                    events.awaitEnd(Rpc.timeout(call));
                }
            }
            case "List" ->
                call.reply(
                        200,
                        Json.object().set("processes", ControlApi.array(sandbox.commands(), ProcessService::describe)));
            case "SendInput" -> order(asked, command -> command.write(input(asked)));
            case "CloseStdin" -> order(asked, RunningCommand::closeStdin);
            case "Update" -> order(asked, command -> command.resize(terminal(asked)));
            case "SendSignal" -> {
                int signal = asked.text("signal")
                        .map(SIGNALS::get)
                        .orElseThrow(() -> Fields.wrong("signal", "SIGNAL_SIGKILL or SIGNAL_SIGTERM"));
                order(asked, command -> command.signal(signal));
            }
            default -> throw call.noRoute();
        }
    }

    void streamInput() throws IOException {
        var endPoint = call.gate().endPoint();
        long usual = endPoint.getIdleTimeout();
        // Its input may come from a person.
        endPoint.setIdleTimeout(PortProxy.IDLE.toMillis());
        try {
            var frames = call.request().getInputStream();
            RunningCommand command = null;
            for (var next = Rpc.next(frames); next.isPresent(); next = Rpc.next(frames)) {
                var message = next.get();
                if (message.has("start")) {
                    command = find(message.object("start"));
                } else if (message.has("data") && command == null) {
                    throw Fields.wrong("The first message", "start");
                } else if (message.has("data") && command != null) {
                    give(command, to -> to.write(input(message.object("data"))));
                }
            }
        } finally {
            endPoint.setIdleTimeout(usual);
        }
        var reply = Rpc.stream(call, Json.object());
        reply.send(Rpc.frame(Json.object()));
        reply.sendLast(Rpc.end());
    }

    private void start(Fields asked) throws IOException {
        var process = asked.object("process");
        var arguments = new ArrayList<>(process.texts("args"));
        arguments.addFirst(
                process.text("cmd").filter(name -> !name.isEmpty()).orElseThrow(() -> Fields.wrong("cmd", "given")));
        var terminal = asked.json().hasNonNull("pty") ? terminal(asked) : null;
        var command = new Command(
                arguments, process.map("envs"), terminal, process.text("cwd").orElse(null), false);
        if (terminal != null) {
            call.gate().release();
        }
        var events = new Events();
        try (var _ = sandbox.start(
                command, Rpc.user(call), asked.text("tag"), asked.flag("stdin", true), Rpc.timeout(call), events)) {
            events.awaitEnd(Optional.empty());
        }
    }

    private void order(Fields asked, Order order) throws IOException {
        give(find(asked), order);
        call.reply(200, Json.object());
    }

    private static void give(RunningCommand command, Order order) {
        try {
            order.give(command);
        } catch (IOException e) {
            throw new BelljarException(ErrorCode.NOT_FOUND, "process with pid " + command.pid() + " has ended", e);
        }
    }

    private RunningCommand find(Fields asked) {
        var pid = asked.object("process").count("pid");
        var tag = asked.object("process").text("tag");
        return sandbox.commands().stream()
                .filter(command ->
                        pid.equals(Optional.of(command.pid())) || (tag.isPresent() && tag.equals(command.tag())))
                .findFirst()
                .orElseThrow(() -> new BelljarException(
                        ErrorCode.NOT_FOUND,
                        "process with "
                                + tag.map(name -> "tag " + Text.quote(name)).orElse("pid " + pid.orElse(0))
                                + " not found"));
    }

    private static byte[] input(Fields asked) {
        var input = asked.object("input");
        return input.bytes("stdin").or(() -> input.bytes("pty")).orElse(new byte[0]);
    }

    private static Command.Terminal terminal(Fields asked) {
        var size = asked.object("pty").object("size");
        try {
            return new Command.Terminal(
                    size.count("rows").orElse(24), size.count("cols").orElse(80));
        } catch (IllegalArgumentException e) {
            throw new BelljarException(ErrorCode.INVALID_ARGUMENT, e.getMessage() + ".", e);
        }
    }

    private static JsonNode describe(RunningCommand running) {
        var command = running.command();
        var described =
                Json.object().put("pid", running.pid()).put("tag", running.tag().orElse(null));
        described
                .putObject("config")
                .put("cmd", command.arguments().getFirst())
                .put("cwd", command.folder())
                .putPOJO(
                        "args",
                        command.arguments().subList(1, command.arguments().size()))
                .putPOJO("envs", command.environment());
        return described;
    }

    /** One client's view of a command. */
    private final class Events implements RunningCommand.Listener {
        private final StreamedResponse out = Rpc.stream(call, event("keepalive", Json.object()));
        private final CompletableFuture<Boolean> over = new CompletableFuture<>();
        private volatile boolean onTerminal;

        @Override
        public void started(RunningCommand command) {
            onTerminal = command.command().terminal() != null;
            out.send(Rpc.frame(event("start", Json.object().put("pid", command.pid()))));
        }

        @Override
        public void output(Channel channel, byte[] bytes) {
            String name = onTerminal ? "pty" : channel.name().toLowerCase(Locale.ROOT);
            out.send(Rpc.frame(event("data", Json.object().put(name, bytes))));
        }

        @Override
        public void ended(Ending.Exit exit, boolean timedOut) {
            if (timedOut) {
                out.sendLast(Rpc.end("deadline_exceeded", "The command was killed at its timeout"));
            } else {
                boolean exited = exit.signal() == 0;
                String status = exited
                        ? "exit status " + exit.status()
                        : "signal: " + (exit.signal() == 9 ? "killed" : exit.signal());
                var end = Json.object()
                        .put("exitCode", exited ? exit.status() : -1)
                        .put("exited", exited)
                        .put("status", status);
                out.send(Rpc.frame(event("end", exit.code() == 0 ? end : end.put("error", status))));
                out.sendLast(Rpc.end());
            }
            over.complete(true);
        }

        void awaitEnd(Optional<Duration> patience) throws IOException {
            try (var _ = call.cancellation().onCancel(() -> over.complete(false));
                    var alarm =
                            patience.map(time -> new Alarm(time, this::giveUp)).orElse(null)) {
                if (!over.join()) {
                    call.gate().cutOff();
                }
            }
        }

        private void giveUp() {
            out.sendLast(Rpc.end("deadline_exceeded", "The command is still running"));
            over.complete(true);
        }

        private static JsonNode event(String name, JsonNode content) {
            return Json.object().set("event", Json.object().set(name, content));
        }
    }
}
