package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.config.NetworkOptions;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.testing.Index;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.io.TempDir;

/** The toolbox's own pip and npm, against an index on loopback. */
class InstallsTest {
    private static final Index INDEX = new Index();

    @TempDir
    static Path home;

    private static Jar jar;
    private String project;

    @BeforeAll
    static void start() throws Exception {
        INDEX.wheel(
                "tiny_demo",
                "1.0",
                Map.of(
                        "tiny_demo.py", "VALUE = 7\ndef main(): print('tiny')",
                        "tiny.pth", "import os; os.environ['TINY'] = 'hooked'",
                        "entry_points.txt", "[console_scripts]\ntiny = tiny_demo:main"));
        INDEX.wheel("numpy", "99.0", Map.of("numpy/__init__.py", "__version__ = '99.0'"));
        INDEX.npm("@acme/left", "module.exports = 7");
        jar = new Jar(settings()
                .with(
                        Options.PROJECT,
                        Files.createDirectory(home.resolve("folder")).toString()));
    }

    private static Settings settings() {
        return Workbench.toolbox()
                .with(Options.DATA, home.resolve("data").toString())
                .with(Options.CONFIRM, "off")
                .with(NetworkOptions.PACKAGES, "pypi,npm")
                .with(NetworkOptions.PYPI_INDEX, "http://me:secret@" + INDEX.address() + "/simple")
                .with(NetworkOptions.NPM_REGISTRY, INDEX.url("/npm"));
    }

    @AfterAll
    static void stop() {
        jar.close();
        INDEX.close();
    }

    @BeforeEach
    void chooseProject(TestInfo test) {
        project = test.getDisplayName();
    }

    @Test
    void anInstallLastsForEveryToolOfItsProjectAndForNobodyElse() {
        assertThat(cell("import tiny_demo").get("warnings"))
                .singleElement()
                .asString()
                .contains("`%pip install tiny_demo`");

        var install = shell("git init -q; pip install tiny-demo; git status --short; env");
        assertThat(printed(install)).contains("Successfully installed").doesNotContain("??", "secret", INDEX.address());
        assertThat(install.get("files").findValuesAsText("path")).allMatch(path -> path.startsWith(".git/"));
        assertThat(call(jar, ToolNames.FILE_LIST, Map.of()).toString()).doesNotContain("tiny");

        String use = "import os, tiny_demo; print(tiny_demo.VALUE, os.environ['TINY'])";
        assertThat(printed(cell(use))).isEqualTo("7 hooked\n");
        assertThat(printed(shell("tiny"))).isEqualTo("tiny\n");
        try (var off = new Jar(settings().without(NetworkOptions.PACKAGES))) {
            var bare = Map.of("language", "python", "code", use, "input_files", "[]");
            assertThat(printed(call(off, ToolNames.CODE_EXECUTE, bare))).isEqualTo("7 hooked\n");
        }
        assertThat(jar.run("python", use).warnings()).singleElement().asString().contains("`pip install tiny_demo`");

        var _ = call(jar, "run_undo", Map.of());
        assertThat(python(use).get("stderr").asText()).contains("ModuleNotFoundError");
    }

    @Test
    void aNewerVersionOfAPreloadedLibraryWinsAndNeverReachesARealFolder() {
        project = "default";
        String version = "import numpy; print(numpy.__version__)";
        assertThat(printed(python(version))).isNotEqualTo("99.0\n");
        assertThat(printed(cell(version))).isNotEqualTo("99.0\n");

        assertThat(cell("%pip install -q --no-deps --upgrade numpy").get("warnings"))
                .isEmpty();

        assertThat(printed(python(version))).isEqualTo("99.0\n");
        assertThat(cell(version).get("warnings")).singleElement().asString().contains("numpy", "%close");
        var _ = cell("%close");
        assertThat(cell(version).get("stdout").asText()).isEqualTo("99.0\n");
        assertThat(home.resolve("folder")).isEmptyDirectory();
    }

    @Test
    void aProgramCanImportWhatItHasJustInstalled() {
        assertThat(jar.print("python", """
            import subprocess
            try:
                import tiny_demo
            except ImportError:
                subprocess.run(["pip", "install", "-q", "tiny-demo"], check=True)
                import tiny_demo
            print(tiny_demo.VALUE)
            """)).isEqualTo("7\n");
    }

    @Test
    void npmInstallsWithItsScriptsInTheSandboxAndLeavesALockFileForAnyMachine() {
        String lock = printed(shell("echo {} >package.json; npm install @acme/left >/dev/null; cat package-lock.json"));

        assertThat(lock).contains("\"resolved\": \"https://").doesNotContain("127.0.0.1");
        assertThat(printed(shell("node -p 'require(\"@acme/left\")'; cat node_modules/@acme/left/uid")))
                .isEqualTo("7\n65534\n");
    }

    @Test
    void nothingIsPublishedAndTheCacheIsNoProxy() {
        var result = shell("""
            status() { curl -s -o /dev/null -w '%%{http_code} ' "$@"; }
            status -X PUT -d {} "$npm_config_registry"left
            status -d x "$PIP_INDEX_URL"tiny-demo/
            status --noproxy '' -x "$npm_config_registry" %s
            """.formatted(INDEX.url("/elsewhere")));

        assertThat(result.get("stdout").asText()).isEqualTo("405 405 403 ");
        assertThat(INDEX.asked)
                .allMatch(asked -> asked.method().equals("GET") && !asked.path().equals("/elsewhere"));
    }

    @Test
    void packagesThatPassTheMirrorsLimitAreLeftOutAndTheProjectStaysUsable() {
        var _ = printed(shell("mkdir .belljar-packages; head -c 2M /dev/zero >.belljar-packages/big; echo mine >a"));
        try (var small = new Jar(settings().with(Options.MAX_MIRROR_SIZE, "1MiB"))) {
            var result = call(small, ToolNames.SHELL, Map.of("command", "ls -A"));
            assertThat(result.get("stdout").asText()).isEqualTo("a\n");
            assertThat(result.get("warnings").toString()).contains(".belljar-packages", "max-mirror-size");
        }
    }

    @Test
    void eachDescriptionSaysSoWithinWhatHostsShow() {
        assertThat(jar.engine().tools().specs().subList(0, 4)).allSatisfy(spec -> {
            assertThat(spec.description())
                    .contains("pip install", "npm install")
                    .hasSizeLessThanOrEqualTo(2048);
            assertThat(spec.hints().openWorld()).isFalse();
        });
    }

    @Test
    @Tag("slow")
    void aVirtualEnvironmentHasItsOwnPackages() {
        var _ = printed(shell("python -m venv .venv && .venv/bin/python -m pip install -q tiny-demo"));
        assertThat(printed(shell(".venv/bin/tiny; command -v tiny || echo not outside")))
                .isEqualTo("tiny\nnot outside\n");
    }

    private JsonNode shell(String command) {
        return call(jar, ToolNames.SHELL, Map.of("command", command, "timeout", "120"));
    }

    private JsonNode python(String code) {
        return call(jar, ToolNames.CODE_EXECUTE, Map.of("language", "python", "code", code));
    }

    private JsonNode cell(String code) {
        String session = Integer.toHexString(project.hashCode());
        return call(
                jar, ToolNames.PYTHON, Map.of("code", code, "mode", "full", "session_id", session, "timeout", "60"));
    }

    private JsonNode call(Jar on, String tool, Map<String, String> arguments) {
        var all = new HashMap<>(arguments);
        all.put("project", project);
        return on.engine()
                .tools()
                .call(tool, Json.MAPPER.valueToTree(all), ToolCall.by(Caller.LOCAL))
                .toJson();
    }

    /** It must have succeeded, with no warning. */
    private static String printed(JsonNode result) {
        assertThat(result.get("exit_code").asInt()).as(result::toString).isZero();
        assertThat(result.get("warnings")).isEmpty();
        return result.get("stdout").asText();
    }
}
