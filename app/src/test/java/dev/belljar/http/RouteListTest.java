package dev.belljar.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.Belljar;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Progress;
import dev.belljar.operation.Log;
import dev.belljar.operation.Monitor;
import dev.belljar.sandboxfusion.RunCode;
import dev.belljar.testing.Manual;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.event.Level;

/** The reference names the routes that a server really adds, and no others. */
class RouteListTest {
    private static final List<String> SERVED = new ArrayList<>();

    /** Each route's summary, in the order of the paths. */
    private static final Map<String, String> IN_OPENAPI =
            new TreeMap<>(Comparator.comparing((String route) -> route.substring(route.indexOf(' ')))
                    .thenComparing(Comparator.naturalOrder()));

    @BeforeAll
    static void askAServer(@TempDir Path scratch) throws IOException {
        var settings = Settings.defaults()
                .with(Options.DATA, scratch.resolve("data").toString())
                .with(Options.BACKEND, "native")
                .with(Options.PORT, "0");
        try (var belljar = Belljar.open(settings, Progress.SILENT);
                var listener = Listener.bind(settings)) {
            var monitor = new Monitor(belljar, Log.open(OutputStream.nullOutputStream(), Level.ERROR, true));
            var server = ApiServer.start(belljar, settings, listener, Optional.empty(), monitor);
            SERVED.addAll(server.routes());
            // They are added only to be refused in MCP's own words.
            SERVED.removeAll(List.of("GET /mcp", "DELETE /mcp"));
            server.stop(Duration.ZERO, new CompletableFuture<>());
            var document = OpenApi.document(belljar.tools().specs(), new RunCode(belljar, settings).requestSchema());
            for (var path : document.path("paths").properties()) {
                String route = path.getKey().replaceFirst("^/v1/tools/.+", ToolRoutes.CALL);
                path.getValue()
                        .propertyStream()
                        .filter(field -> field.getValue().has("responses"))
                        .forEach(method -> IN_OPENAPI.put(
                                method.getKey().toUpperCase(Locale.ROOT) + " " + route,
                                method.getValue().path("summary").asText()));
            }
        }
    }

    @Test
    void theManualHasTheRoutes() throws IOException {
        var table = new StringBuilder("| Route | Purpose |\n|---|---|\n");
        for (String route : withoutHeads(IN_OPENAPI.keySet())) {
            String summary = route.endsWith(ToolRoutes.CALL) ? "Call a [tool](tools.md)" : IN_OPENAPI.get(route);
            table.append("| `%s` | %s |\n".formatted(route, summary));
        }
        Manual.assertGenerated("http.md", "routes", table.toString());
    }

    @Test
    void theOpenApiDocumentNamesExactlyTheServersRoutes() {
        assertThat(withoutHeads(IN_OPENAPI.keySet())).hasSameElementsAs(withoutHeads(SERVED));
    }

    @Test
    void eachGetHasItsHead() {
        assertThat(SERVED)
                .filteredOn(route -> route.startsWith("GET "))
                .isNotEmpty()
                .allMatch(route -> SERVED.contains(route.replace("GET ", "HEAD ")));
    }

    private static List<String> withoutHeads(Collection<String> routes) {
        return routes.stream().filter(route -> !route.startsWith("HEAD ")).toList();
    }
}
