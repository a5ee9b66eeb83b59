package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.sandbox.Language;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the tests of runtimes/belljar_testgen, which call code with made-up inputs and so need a sandbox. */
@Tag("toolbox")
class TestSearchTest {
    private static final Path GUEST = Path.of("../runtimes");

    @Test
    void thePythonTestsPass() throws Exception {
        var files = sources();
        // A sandbox for each file, since the work is all CPU and a run's time is limited.
        List<String> modules = files.keySet().stream()
                .filter(name -> name.startsWith("check_"))
                .toList();
        assertThat(modules).isNotEmpty();
        try (var bench = new Workbench(Workbench.toolbox());
                var threads = Executors.newFixedThreadPool(2)) {
            List<Callable<Workbench.Ran>> runs = modules.stream()
                    .<Callable<Workbench.Ran>>map(name -> () -> bench.run(
                            Language.BASH, "cp -r . /tmp/guest && cd /tmp/guest && python3 -m unittest " + name, files))
                    .toList();
            for (var run : threads.invokeAll(runs)) {
                assertThat(run.get().stderr()).matches("\\.+\n-+\nRan [1-9]\\d* tests? in \\S+\n\nOK\n");
                assertThat(run.get().stdout()).isEmpty();
            }
        }
    }

    private static Map<String, String> sources() throws IOException {
        var files = new TreeMap<String, String>();
        for (var folder : Map.of("belljar_testgen", "belljar_testgen/", "tests/generating", "")
                .entrySet()) {
            try (var paths = Files.newDirectoryStream(GUEST.resolve(folder.getKey()), "*.py")) {
                for (var path : paths) {
                    files.put(folder.getValue() + path.getFileName(), Files.readString(path));
                }
            }
        }
        return files;
    }
}
