package dev.belljar.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.config.Options;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.Presentation;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.code.ExecuteReply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Large pictures on an image that has no Pillow, or one that does what a picture that took it over might. */
class UnscaledPicturesTest {
    private static final String GIF = "gif() { printf 'GIF89a\\xff' >$1; truncate -s $2 $1; }; ";

    @AutoClose
    private Jar jar;

    private Path pillow;

    @BeforeEach
    void open(@TempDir Path scratch) throws Exception {
        var venv = scratch.resolve("venv");
        var making = new ProcessBuilder("/usr/bin/python3", "-m", "venv", "--without-pip", venv.toString());
        assertThat(making.start().waitFor()).isZero();
        try (var versions = Files.list(venv.resolve("lib"))) {
            pillow = versions.findFirst().orElseThrow().resolve("site-packages/PIL.py");
        }
        jar = new Jar(Jar.Kind.FORKED
                .settings()
                .with(Options.DATA, scratch.resolve("data").toString())
                .with(Options.PROJECT_MEMORY, "128MiB")
                .with(Options.PYTHON, venv.resolve("bin/python").toString()));
    }

    @Test
    void withoutPillowALargePictureIsNamedAndOneThatFitsComesBack() {
        var reply = bash(GIF + "gif a.gif 512001; gif b.gif 512000; gif c.gif 512001");
        assertThat(reply.images()).extracting(ExecuteReply.Shown::path).containsExactly("b.gif");
        assertThat(reply.run().warnings()).singleElement().asString().contains("a.gif", "c.gif", "Pillow");

        var read = jar.engine()
                .tools()
                .call(ToolNames.FILE_READ, Json.object().put("path", "a.gif"), ToolCall.by(Caller.LOCAL))
                .present();
        assertThat(read.text()).contains("a.gif", "Pillow");
        assertThat(read.items()).hasOnlyElementsOfType(Presentation.Binary.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        out(b'<svg onload=alert(1)>'); os._exit(0)        | could not be decoded
        out(b'GIF89a' + bytes(511_995)); os._exit(0)      | could not be decoded
        out(b'GIF89a'); sys.exit('forged warning')        | could not be decoded
        held = b'x' * (256 << 20)                         | too much memory
        """)
    void whatTheDecoderSendsIsChecked(String code, String reason) throws IOException {
        Files.writeString(pillow, "import os, sys; out = sys.stdout.buffer.write\n" + code);
        var reply = bash(GIF + "gif a.gif 512001");
        assertThat(reply.images()).isEmpty();
        assertThat(reply.files()).hasSize(1);
        assertThat(reply.run().warnings())
                .singleElement()
                .asString()
                .contains("a.gif", reason)
                .doesNotContain("forged");
    }

    @Test
    @Tag("slow")
    void decodersThatHangAreKilledAndTheCallsTimeRunsOut() throws IOException {
        Files.writeString(pillow, "import time; time.sleep(600)");
        var warnings =
                bash(GIF + "for n in 1 2 3; do gif $n.gif 512001; done").run().warnings();
        assertThat(warnings.getFirst()).contains("1.gif", "took too long");
        assertThat(warnings.getLast()).contains("3.gif", "no time left");
    }

    private ExecuteReply bash(String code) {
        var arguments = Json.object().put("language", "bash").put("code", code);
        return (ExecuteReply) jar.engine().tools().call(ToolNames.CODE_EXECUTE, arguments, ToolCall.by(Caller.LOCAL));
    }
}
