package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.sandbox.Language;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the Python tests under runtimes/tests, in a sandbox on the toolbox, which has the libraries that some need. */
@Tag("toolbox")
class CellsTest {
    @Test
    void thePythonTestsPass() throws IOException {
        var files = new TreeMap<String, String>();
        for (var root : List.of(Path.of("../runtimes"), Path.of("../sandbox/guest"))) {
            try (var paths = Files.walk(root)) {
                for (var path :
                        paths.filter(each -> each.toString().endsWith(".py")).toList()) {
                    files.put(root.relativize(path).toString(), Files.readString(path));
                }
            }
        }
        try (var bench = new Workbench(Workbench.toolbox())) {
            // Two processes, so that the plain tests do not find the libraries loaded.
            var ran = bench.run(Language.BASH, """
                cd tests
                python3 -m unittest toolbox_libraries 2>/tmp/libraries &
                python3 -m unittest
                wait; cat /tmp/libraries >&2
                """, files);
            assertThat(ran.stderr()).matches("(\\.+\n-+\nRan [1-9]\\d* tests in \\S+\n\nOK\n){2}");
        }
    }
}
