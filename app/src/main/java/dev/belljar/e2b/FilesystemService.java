package dev.belljar.e2b;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.lasting.Helper;
import dev.belljar.lasting.LastingSandbox;
import dev.belljar.lasting.User;
import java.io.IOException;
import java.time.Duration;

/** envd's file operations and watchers. A helper in the sandbox does each, and writes the reply. */
record FilesystemService(LastingSandbox sandbox, E2bExchange call) {
    static final String PREFIX = "/filesystem.Filesystem/";

    private static final int PIECE = 64 << 10;

    void answer(byte[] body) throws IOException {
        var asked = Rpc.message(call, body);
        var user = Rpc.user(call);
        var request = Json.object().put("path", user.resolve(asked.text("path").orElse("")));
        switch (call.path().substring(PREFIX.length())) {
            case "Stat" -> read("stat", request);
            case "ListDir" ->
                read("list", request.put("depth", asked.count("depth").orElse(1)));
            case "MakeDir" -> change("make_folder", request);
            case "Remove" -> change("remove", request.put("path", given(asked, "path", user)));
            case "Move" ->
                change(
                        "move",
                        Json.object()
                                .put("source", given(asked, "source", user))
                                .put("destination", given(asked, "destination", user)));
            case "WatchDir" -> follow(watch(asked, request, false, call.cancellation()));
            case "CreateWatcher" ->
                call.reply(
                        200,
                        Json.object().put("watcherId", sandbox.keep(watch(asked, request, true, new Cancellation()))));
            case "GetWatcherEvents" ->
                poll(sandbox.watcher(asked.text("watcherId").orElse("")));
            case "RemoveWatcher" -> {
                sandbox.removeWatcher(asked.text("watcherId").orElse(""));
                call.reply(200, Json.object());
            }
            default -> throw call.noRoute();
        }
    }

    /** An empty one would stand for the whole home. */
    private static String given(Fields asked, String name, User user) {
        return user.resolve(
                asked.text(name).filter(path -> !path.isEmpty()).orElseThrow(() -> Fields.wrong(name, "given")));
    }

    private void read(String operation, JsonNode request) throws IOException {
        try (var helper = sandbox.read(operation, request, call.cancellation())) {
            var _ = helper.answer();
            call.begin(200, E2bExchange.JSON);
            helper.transferTo(call.response().getOutputStream());
        }
    }

    private void change(String operation, JsonNode request) throws IOException {
        call.reply(
                200,
                sandbox.change(
                        helpers -> {
                            try (var helper = helpers.start(operation, request)) {
                                var _ = helper.answer();
                                return helper.answer();
                            }
                        },
                        call.cancellation()));
    }

    private Helper watch(Fields asked, ObjectNode request, boolean polled, Cancellation cancellation)
            throws IOException {
        request.put("recursive", asked.flag("recursive", false))
                .put("with_entry", asked.flag("includeEntry", false))
                .put("polled", polled);
        var helper = sandbox.read("watch", request, cancellation);
        try (var _ = call.cancellation().onCancel(() -> Thread.startVirtualThread(helper::close))) {
            var _ = helper.answer();
            return helper;
        } catch (IOException | RuntimeException e) {
            helper.close();
            throw e;
        }
    }

    private void follow(Helper watcher) throws IOException {
        call.gate().release();
        try (watcher) {
            var out = Rpc.stream(call, Json.object().set("keepalive", Json.object()));
            out.send(Rpc.frame(Json.object().set("start", Json.object())));
            while (!call.cancellation().isCancelled()) {
                out.send(Rpc.frame(watcher.answer()));
            }
        }
        call.gate().cutOff();
    }

    /** It reads the whole answer even for a client that has gone, since the next one's follows it. */
    private void poll(Helper watcher) throws IOException {
        synchronized (watcher) {
            watcher.send(new byte[] {'\n'});
            byte[] piece = watcher.line(PIECE);
            if (!new String(piece, UTF_8).startsWith("{\"events\"")) {
                throw new BelljarException(
                        ErrorCode.TOO_LARGE,
                        "The watcher has ended: its folder changed faster than its events were read.");
            }
            var out = call.stream(E2bExchange.JSON, Duration.ofHours(1), new byte[] {' '});
            out.send(piece, false);
            while (piece.length > 0 && !Helper.endsLine(piece)) {
                piece = watcher.line(PIECE);
                out.send(piece, false);
            }
        }
    }
}
