package dev.belljar.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.Workbench;
import dev.belljar.config.Options;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import dev.belljar.tool.code.ExecuteReply.Shown;
import dev.belljar.tool.code.PythonReply;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Full mode on the toolbox, where it is a notebook. */
@Tag("toolbox")
class JupyterTest {
    private static final Path ROOT = Path.of(System.getProperty("belljar.root"));
    private static final Path HABITS = ROOT.resolve("runtimes/tests/jupyter");

    @AutoClose
    private static final Jar JAR = new Jar(Workbench.toolbox().with(Options.CONFIRM, "off"));

    static {
        JAR.engine().keepWarm();
    }

    private final Notebook book = new Notebook(JAR);

    private record Output(String stdout, String stderr, String result, String error, List<String> pictures) {
        Output(String stdout, String stderr, String result, String error, Stream<String> pictures) {
            this(
                    steady(stdout),
                    steady(stderr),
                    steady(result),
                    error,
                    pictures.map(JupyterTest::pixels).toList());
        }
    }

    @Test
    @Tag("clients")
    void ordinaryHabitsGiveTheOutputAndPicturesOfARealKernel() throws Exception {
        var cells = List.of(Files.readString(HABITS.resolve("cells.txt")).split("# %%\n"));
        var kernel = startKernel();
        try {
            try (var input = kernel.getOutputStream()) {
                input.write(Json.bytes(cells));
            }
            var ours = cells.stream().map(book::full).map(JupyterTest::shown).toList();
            var theirs = Json.MAPPER.readTree(kernel.getInputStream());
            assertThat(theirs).hasSameSizeAs(cells);
            assertSoftly(softly -> {
                for (int at = 0; at < cells.size(); at++) {
                    softly.assertThat(ours.get(at)).as(cells.get(at)).isEqualTo(shown(theirs.get(at)));
                }
            });
            assertThat(ours.stream().mapToInt(cell -> cell.pictures().size()).sum())
                    .isEqualTo(9);
        } finally {
            kernel.destroyForcibly();
        }
    }

    @Test
    void magicsAndFiguresWorkAfterARollbackAndAnUpgrade() {
        assertThat(book.run("%time 1").error().message()).contains("mode: \"full\"");
        assertThat(book.run("x = 0\n!ls").text()).contains("SyntaxError", "mode: \"full\"");
        book.run("x = 1");
        assertThat(book.full("%%bash\necho one").text()).isEqualTo("one");
        var stopped = book.run("x = 2\n!sleep 30", "timeout", 1);
        assertThat(stopped.state()).isEqualTo(State.ROLLED_BACK);
        assertThat(Notebook.warnings(stopped)).doesNotContain("cannot bring back");
        assertThat(book.full("%%bash -s $x\necho $1").text()).isEqualTo("1");
        book.full("%clear");
        assertThat(book.full("%cd /tmp").text()).isEqualTo("/tmp");
        assertThat(book.full("%vars").text()).isEqualTo("Variables:");
    }

    @Test
    void pandasLeavesNoThreadThatWouldDelaySnapshots() {
        book.full("import os");
        book.full("import pandas");
        assertThat(book.eval("len(os.listdir('/proc/self/task'))")).isEqualTo("1");
    }

    @Test
    void aPictureThatIsSavedAndShownComesBackOnce() {
        book.full("import matplotlib.pyplot as plt, PIL.Image\nfrom IPython.display import Image");
        for (String cell : List.of(
                "plt.plot([1]); plt.savefig('a.png')",
                "plt.plot([2]); plt.savefig('a.png'); Image('a.png')",
                "plt.plot([3]); plt.savefig('a.png'); plt.close(); PIL.Image.open('a.png').show()",
                "red = PIL.Image.new('RGB', (9, 9), 'red'); red.save('a.png'); display(red); red")) {
            assertThat(book.full(cell).work().images())
                    .as(cell)
                    .extracting(Shown::path)
                    .containsExactly("a.png");
        }
        assertThat(book.full("red.save('b.jpg'); red.paste(0, (0, 0, 4, 4)); red.convert('CMYK').show()")
                        .work()
                        .images())
                .extracting(Shown::path)
                .containsExactly(null, "b.jpg");
        assertThat(book.full("Image('b.jpg')").work().images())
                .extracting(Shown::mimeType)
                .containsExactly("image/jpeg");
    }

    @Test
    void aFigureThatCannotBeDrawnFailsItsOwnCellOnly() {
        assertThat(book.full("import matplotlib.pyplot as plt\nplt.title(r'$\\nosuch$');")
                        .error()
                        .type())
                .isEqualTo("ValueError");
        assertThat(book.eval("plt.get_fignums()")).isEqualTo("[]");
    }

    @Test
    void whatNeedsABrowserOrANetworkGivesTextThatAModelCanUse() {
        book.full("import pandas as pd\nfrom IPython.display import HTML");
        var table = book.full("display(HTML(pd.DataFrame({'a': [1], 'b': ['<']}).to_html(index=False)))");
        assertThat(table.text()).isEqualTo("a\tb\n1\t<");
        assertThat(table.html()).contains("<td>&lt;</td>");
        assertThat(book.full("import plotly.graph_objects as go\ngo.Figure().show()")
                        .text())
                .contains("write_html")
                .hasSizeLessThan(300);
        assertThat(book.full("go.Figure().write_image('a.png')").error().message())
                .contains("write_html")
                .doesNotContain("pip");
        assertThat(book.full("import polars\npolars.DataFrame({f'column_{n}': [1000.5] for n in range(15)})")
                        .result())
                .contains(" column_7 ")
                .doesNotContain("…");
        assertThat(book.full("from tqdm.notebook import tqdm\nsum(tqdm(range(4)))")
                        .text())
                .contains("4/4", "Result: 6");
        var slow = book.full(
                "import threading, time\nfor _ in tqdm(range(3)): time.sleep(0.11)\nthreading.active_count()");
        assertThat(slow.text()).contains("3/3", "Result: 1").doesNotContain("1/3", "2/3");
        assertThat(book.full("display(HTML('<script>draw()</script><img src=\"data:,AA\"><a>&lt;i&gt;</a>'))")
                        .text())
                .isEqualTo("<i>");
        assertThat(book.full("len?").text()).startsWith("Signature: len(obj, /)");
        assertThat(book.full("input()").error().type()).isEqualTo("EOFError");
        var install = book.full("%pip install --no-index xarray 2>&1 | tail -1");
        assertThat(install.text()).doesNotContain("restart");
        assertThat(Notebook.warnings(install)).contains("--pip xarray");
    }

    @Test
    void aTracebackHasTheUsersLinesAlone() {
        assertThat(book.full("%%time\nx = 1\nx / 0").error().traceback())
                .contains("    x / 0\n")
                .doesNotContain("IPython", "get_ipython", "\u001b")
                .hasLineCount(5);
        assertThat(book.full("%%capture\n[][0]").error().traceback())
                .contains("    [][0]\n")
                .doesNotContain("IPython");
    }

    /** On the same image, with no network. */
    private static Process startKernel() throws IOException {
        return new ProcessBuilder(
                        "bwrap",
                        "--die-with-parent",
                        "--unshare-all",
                        "--ro-bind",
                        System.getenv("TEST_TOOLBOX"),
                        "/",
                        "--dev",
                        "/dev",
                        "--proc",
                        "/proc",
                        "--tmpfs",
                        "/tmp",
                        "--tmpfs",
                        "/work",
                        "--chdir",
                        "/work",
                        "--ro-bind",
                        ROOT.resolve(".cache/clients-kernel").toString(),
                        "/srv",
                        "--ro-bind",
                        HABITS.toString(),
                        "/mnt",
                        "env",
                        "-i",
                        "HOME=/tmp",
                        "LANG=C.UTF-8",
                        "PATH=/usr/local/bin:/usr/bin",
                        "PYTHONPATH=/srv",
                        "PYTHONDONTWRITEBYTECODE=1",
                        "python3",
                        "/mnt/kernel.py")
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private static Output shown(PythonReply reply) {
        var run = reply.work().run();
        // Jupyter prints this one kind of error.
        boolean misused = reply.error() != null && reply.error().type().equals("UsageError");
        return new Output(
                run.stdout(),
                misused ? "UsageError: " + reply.error().message() + "\n" : run.stderr(),
                String.valueOf(reply.result()),
                reply.error() == null || misused ? "null" : reply.error().type(),
                // Jupyter does not show the files that a cell saves.
                reply.work().images().stream()
                        .filter(image -> image.path() == null)
                        .map(Shown::data));
    }

    private static Output shown(JsonNode cell) {
        return new Output(
                cell.path("stdout").asText(),
                cell.path("stderr").asText(),
                cell.path("result").asText(),
                cell.path("error").asText(),
                cell.path("pictures").valueStream().map(JsonNode::asText));
    }

    /** Less the times, and the line ends and colours of Jupyter's terminal. */
    private static String steady(String text) {
        return text.replaceAll("(?m)(?<=^CPU times:|^Wall time:).*|\r|\u001b\\[[\\d;]*m", "");
    }

    private static String pixels(String base64) {
        try {
            var image = ImageIO.read(
                    new ByteArrayInputStream(Base64.getMimeDecoder().decode(base64)));
            int width = image.getWidth();
            int[] all = image.getRGB(0, 0, width, image.getHeight(), null, 0, width);
            return width + "x" + image.getHeight() + " " + Arrays.hashCode(all);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
