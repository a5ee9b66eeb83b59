package dev.belljar.e2b;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Json;
import dev.belljar.lasting.Context;
import dev.belljar.lasting.Helper;
import dev.belljar.lasting.LastingSandbox;
import java.io.IOException;
import java.time.Duration;
import java.util.regex.Pattern;

/** The code interpreter's routes: cells and contexts. */
record InterpreterApi(LastingSandbox sandbox, E2bExchange call) {
    private static final Pattern CONTEXT =
            Pattern.compile("(?:DELETE /contexts/([^/]+))|(?:POST /contexts/([^/]+)/restart)");
    private static final Duration QUIET = Duration.ofSeconds(5);
    private static final byte[] KEEP_ALIVE = "{\"type\":\"keepalive\"}\n".getBytes(UTF_8);

    void answer(byte[] body) throws IOException {
        var asked = Fields.parse(body);
        String route = call.method() + " " + call.path();
        var one = CONTEXT.matcher(route);
        if (route.equals("POST /execute")) {
            execute(asked);
        } else if (route.equals("GET /contexts")) {
            call.reply(200, ControlApi.array(sandbox.contexts(), InterpreterApi::describe));
        } else if (route.equals("POST /contexts")) {
            var made = sandbox.newContext(
                    asked.text("language").orElse(""), asked.text("cwd").orElse(""), call.cancellation());
            call.reply(200, describe(made));
        } else if (!one.matches()) {
            throw call.noRoute();
        } else if (one.group(1) != null) {
            sandbox.remove(sandbox.context(one.group(1)));
            call.noContent();
        } else {
            sandbox.context(one.group(2)).restart();
            call.noContent();
        }
    }

    private void execute(Fields asked) throws IOException {
        if (asked.has("context_id") && asked.has("language")) {
            throw Fields.wrong("Only one of context_id and language", "given");
        }
        var context = asked.text("context_id")
                .map(sandbox::context)
                .orElseGet(() -> sandbox.defaultContext(asked.text("language").orElse("")));
        String code = asked.text("code").orElseThrow(() -> Fields.wrong("code", "given"));
        var out = call.stream("application/x-ndjson", QUIET, KEEP_ALIVE);
        sandbox.execute(
                context,
                code,
                asked.map("env_vars"),
                piece -> out.send(piece, Helper.endsLine(piece)),
                call.cancellation());
        if (call.cancellation().isCancelled()) {
            call.gate().cutOff();
        }
    }

    private static JsonNode describe(Context context) {
        return Json.object()
                .put("id", context.id())
                .put("language", context.language())
                .put("cwd", context.folder());
    }
}
