package dev.belljar.durability;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.Belljar;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.core.Progress;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.workspace.versions.Retention;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;

/** Belljar in the test's own process. */
final class Engine implements Tools, AutoCloseable {
    private final Belljar belljar;

    Engine(Path data, Path folder) {
        belljar = Belljar.open(
                Settings.defaults()
                        .with(Options.BACKEND, "native")
                        .with(Options.DATA, data.toString())
                        .with(Options.PROJECT, folder.toString()),
                Progress.SILENT);
    }

    @Override
    public JsonNode attempt(String tool, Map<String, ?> arguments) {
        try {
            return belljar.tools()
                    .call(tool, Json.MAPPER.valueToTree(arguments), ToolCall.by(Caller.LOCAL))
                    .toJson();
        } catch (BelljarException e) {
            return e.toJson();
        }
    }

    /** Returns how many versions went. */
    long prune(int keep) {
        return belljar.projects()
                .prune(new Retention(keep, Duration.ZERO, false))
                .versions();
    }

    @Override
    public void close() {
        belljar.close();
    }
}
