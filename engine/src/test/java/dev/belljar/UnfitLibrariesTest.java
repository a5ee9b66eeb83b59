package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.config.Options;
import dev.belljar.testing.Await;
import dev.belljar.testing.Jar;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An image whose pandas misbehaves as it loads, beside a numpy that does not. */
class UnfitLibrariesTest {
    private static final String LOADED = "import sys; print('numpy' in sys.modules, 'pandas' in sys.modules)\n";

    @TempDir
    static Path venv;

    private static Path packages;

    @BeforeAll
    static void makeVenv() throws Exception {
        Files.setPosixFilePermissions(venv, PosixFilePermissions.fromString("rwxr-xr-x"));
        var made = new ProcessBuilder("/usr/bin/python3", "-m", "venv", "--without-pip", venv.toString()).start();
        assertThat(made.waitFor()).isZero();
        try (var versions = Files.list(venv.resolve("lib"))) {
            packages = versions.findFirst().orElseThrow().resolve("site-packages");
        }
        var numpy = Files.createDirectory(packages.resolve("numpy"));
        Files.writeString(numpy.resolve("__init__.py"), "");
        Files.writeString(numpy.resolve("random.py"), "def seed(): pass");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "raise SystemExit(0)",
                "import os; os.abort()",
                "import threading, time; threading.Thread(target=time.sleep, args=[60]).start()",
                "held = open('/dev/null')",
                "import mmap; shared = mmap.mmap(-1, 4096)",
                "import subprocess; subprocess.Popen(['sleep', '60'])"
            })
    void aLibraryThatFailsOrWouldBeSharedIsLeftOut(String pandas) throws Exception {
        try (var bench = benchWith(pandas)) {
            awaitNumpy(bench);
            assertThat(bench.python(LOADED).printed()).isEqualTo("True False\n");
        }
    }

    @Test
    void whatALibraryWritesAsItLoadsReachesNoSandbox() throws Exception {
        try (var bench = benchWith("import os; os.makedirs('/tmp/left')")) {
            awaitNumpy(bench);
            assertThat(bench.python(LOADED + "import os; print(os.path.exists('/tmp/left'))")
                            .printed())
                    .isEqualTo("True True\nFalse\n");
        }
    }

    @Test
    @Tag("long")
    void callsGoOnWithoutALibraryThatHangs() throws IOException {
        try (var bench = benchWith("import time; time.sleep(600)")) {
            assertThat(bench.python(LOADED).printed()).isEqualTo("False False\n");
        }
    }

    private static void awaitNumpy(Workbench bench) throws Exception {
        Await.until("numpy has loaded", () -> bench.python(LOADED).printed().startsWith("True"));
    }

    private static Workbench benchWith(String pandas) throws IOException {
        Files.writeString(packages.resolve("pandas.py"), pandas);
        return new Workbench(Jar.Kind.FORKED
                .settings()
                .with(Options.PYTHON, venv.resolve("bin/python").toString()));
    }
}
