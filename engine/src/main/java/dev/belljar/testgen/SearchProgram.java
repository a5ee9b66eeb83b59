package dev.belljar.testgen;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Json;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.Program;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The program that makes tests inside a sandbox. Its package travels in its stdin, so an image needs only pytest. */
final class SearchProgram {
    static final ByteSize MAX_REPLY = ByteSize.mebibytes(2);

    private static final String PACKAGE = "belljar_testgen";
    private static final String START = Runtimes.source("testgen_start.py");
    private static final Map<String, String> FILES = files();

    /** The search is told to end this long before the sandbox would be killed, or a fifth of the time if less. */
    private static final Duration RESERVE = Duration.ofSeconds(2);

    private SearchProgram() {}

    static Program of(Assignment assignment, List<SuggestedCase> proposals) {
        var timeout = assignment.timeout();
        var searching = timeout.minus(Collections.min(List.of(RESERVE, timeout.dividedBy(5))));
        var input = Json.object();
        input.set("files", Json.MAPPER.valueToTree(FILES));
        input.putObject("request")
                .put("source_file", assignment.source().toString())
                .put("function_name", assignment.function().orElse(null))
                .put("num_tests", assignment.testsEach())
                .put("seconds", searching.toMillis() / 1000.0)
                .set("proposals", Json.MAPPER.valueToTree(proposals));
        return new Program(START, input.toString(), Optional.empty(), timeout, MAX_REPLY);
    }

    /** A class loader lists no folder, so this looks in the jar or the folder that the classes came from. */
    private static Map<String, String> files() {
        try {
            var classes = Path.of(SearchProgram.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .toURI());
            if (Files.isDirectory(classes)) {
                return filesIn(classes);
            }
            try (var jar = FileSystems.newFileSystem(classes)) {
                return filesIn(jar.getPath("/"));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Map<String, String> filesIn(Path classes) throws IOException {
        var guest = classes.resolve("dev/belljar/runtimes");
        try (var paths = Files.walk(guest.resolve(PACKAGE))) {
            return paths.map(path -> guest.relativize(path).toString())
                    .filter(name -> name.endsWith(".py"))
                    .collect(Collectors.toUnmodifiableMap(name -> name, Runtimes::source));
        }
    }
}
