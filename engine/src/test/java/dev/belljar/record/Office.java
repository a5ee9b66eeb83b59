package dev.belljar.record;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.Belljar;
import dev.belljar.config.Options;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.core.Progress;
import dev.belljar.testing.Jar;
import dev.belljar.testing.Storage;
import dev.belljar.tool.api.ToolCall;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A real engine on a data directory of its own, called as JSON. */
final class Office implements AutoCloseable {
    static final Caller ANN = new Caller("shop", Optional.of("user-1"));
    static final Caller SHOP = new Caller("shop", Optional.empty());

    final Belljar engine;
    private final Path data;

    /** Settings follow as name, value, name, value. */
    Office(Path data, String... changes) {
        var settings = Storage.settings(Jar.Kind.FORKED.settings(), data).with(Options.CONFIRM, "off");
        for (int at = 0; at < changes.length; at += 2) {
            String name = changes[at];
            settings = settings.with(
                    Options.all().stream()
                            .filter(each -> each.name().equals(name))
                            .findFirst()
                            .orElseThrow(),
                    changes[at + 1]);
        }
        this.data = data;
        this.engine = Belljar.open(settings, Progress.SILENT);
    }

    static ObjectNode bash(String code) {
        return Json.object().put("language", "bash").put("code", code);
    }

    JsonNode call(Caller caller, String tool, JsonNode arguments) {
        return engine.tools().call(tool, arguments, ToolCall.by(caller)).toJson();
    }

    IdempotentCalls.Outcome once(ToolCall call, String key, String tool, JsonNode arguments) {
        return engine.tools().callOnce(tool, arguments, call, key, new Cancellation());
    }

    List<RunSummary> runs(Caller caller) {
        return engine.runs()
                .list(RunFilter.of(caller), Optional.empty(), Runs.MAX_PAGE)
                .items();
    }

    /** The ids on the first page of run_list. */
    List<String> listed(Caller caller) {
        return call(caller, "run_list", Json.object()).findValuesAsText("run_id");
    }

    RunDetail show(Caller caller, JsonNode reply) {
        return engine.runs().show(RunFilter.of(caller), reply.path("run_id").asText());
    }

    UsageReport.Line usage(String account) {
        return engine.runs()
                .usage(Optional.of(account), Period.ALWAYS)
                .accounts()
                .getFirst();
    }

    int versions(Caller caller, String path) {
        return call(caller, "file_versions", Json.object().put("path", path))
                .path("versions")
                .size();
    }

    List<String> chainFaults() {
        var faults = new ArrayList<String>();
        engine.receipts().check(faults::add);
        return faults;
    }

    /** Read by another process, since closing a descriptor here would drop this one's locks on the database. */
    boolean diskHas(String text) throws Exception {
        try (var store = Storage.store(data)) {
            // PostgreSQL's files keep removed rows for a while, so there it is the tables that count.
            if (store.isShared()
                    && store.read(handle -> handle.select("SELECT schema_to_xml('public', false, false, '')::text")
                                    .mapTo(String.class)
                                    .one())
                            .contains(text)) {
                return true;
            }
        }
        return new ProcessBuilder("grep", "-rqF", text, data.toString()).start().waitFor() == 0;
    }

    @Override
    public void close() {
        engine.close();
    }
}
