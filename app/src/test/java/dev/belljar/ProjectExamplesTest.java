package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The examples of docs/tools.md, on the toolbox and a real folder. */
@Tag("toolbox")
class ProjectExamplesTest {
    private static final int BAR_COLOUR = 0xFF1F77B4;

    @TempDir
    static Path data;

    @TempDir
    static Path demo;

    @BeforeAll
    static void makeSamples() throws Exception {
        run("examples/sample_files.sh");
    }

    @Test
    void mp4ToWebm() throws Exception {
        assertThat(run("examples/mp4_to_webm.sh").stderr()).contains("videos/clip.webm");
        assertThat(
                        bash(
                                "ffprobe -v error -show_entries stream=codec_name:format=format_name -of csv=p=0 videos/clip.webm"))
                .isEqualTo("vp9\nopus\n\"matroska,webm\"\n");
    }

    @Test
    void tenDifferentFramesFromAVideo() throws Exception {
        run("examples/video_frames.sh");
        var contents = new HashSet<Long>();
        try (var listing = Files.list(demo.resolve("frames"))) {
            for (var frame : listing.toList()) {
                var picture = ImageIO.read(frame.toFile());
                assertThat(List.of(picture.getWidth(), picture.getHeight())).containsExactly(320, 240);
                contents.add(IntStream.of(picture.getRGB(0, 0, 320, 240, null, 0, 320))
                        .asLongStream()
                        .sum());
            }
        }
        assertThat(contents).hasSize(10);
    }

    @Test
    void aWebpThumbnail() throws Exception {
        run("examples/webp_thumbnail.sh");
        assertThat(bash("identify -format '%m %wx%h' thumbnails/photo.webp")).isEqualTo("WEBP 400x300");
    }

    @Test
    void aPandasAggregate() throws Exception {
        assertThat(run("examples/pandas_aggregate.py").stdout()).contains("650", "275");
        assertThat(demo.resolve("data/q4_by_region.csv")).hasContent("region,amount\neast,650\nwest,275\n");
    }

    @Test
    void jsonToAChartWithEveryGlyphAndBarsInProportion() throws Exception {
        assertThat(run("examples/json_to_chart.py").stderr()).doesNotContain("Glyph");
        var chart = ImageIO.read(demo.resolve("charts/visits.png").toFile());
        var heights = IntStream.range(0, chart.getWidth())
                .mapToLong(x -> IntStream.range(0, chart.getHeight())
                        .filter(y -> chart.getRGB(x, y) == BAR_COLOUR)
                        .count())
                .filter(height -> height > 0)
                .distinct()
                .boxed()
                .toList();
        assertThat(heights)
                .map(height -> Math.round(height * 116.0 / heights.getLast()) * 5)
                .containsExactly(420L, 310L, 365L, 580L);
    }

    @Test
    void pdfToText() throws Exception {
        run("examples/pdf_to_text.sh");
        assertThat(demo.resolve("documents/report.txt"))
                .content()
                .containsSubsequence("Quarterly report", "The east sold more than the west.");
    }

    private static String bash(String code) throws Exception {
        return run("-l", "bash", "-c", code).stdout();
    }

    private static Finished run(String... what) throws Exception {
        String toolbox = Objects.requireNonNull(System.getenv("TEST_TOOLBOX"), "Run the tests with ./test");
        var command = new ProcessBuilder(
                "./belljar", "run", "--project=" + demo, "--backend=native", "--image=" + toolbox, "--data=" + data);
        command.command().addAll(List.of(what));
        var finished = Finished.run(command.directory(Finished.ROOT.toFile()), "");
        assertThat(finished.exitCode()).as(finished.stderr()).isZero();
        return finished;
    }
}
