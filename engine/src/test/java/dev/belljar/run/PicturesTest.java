package dev.belljar.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.config.Options;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.picture.Picture;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.Presentation;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.api.ToolReply;
import dev.belljar.tool.code.ExecuteReply;
import java.awt.Color;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Pictures that are too large for a reply, scaled by the toolbox's Pillow. The engine has one place and no queue. */
@Tag("toolbox")
@Timeout(120)
class PicturesTest {
    /** Its left half is red and its right half blue. */
    private static final String HALVES = """
        import os
        from PIL import Image
        im = Image.new('RGB', (3000, 600), 'blue'); im.paste('red', (0, 0, 1500, 600))
        def exif(orientation): tags = Image.Exif(); tags[0x0112] = orientation; return tags
        """;

    private static final String PAD = "\nfor name in os.listdir(): open(name, 'ab').write(bytes(512_000))";
    private static final String NOISE = """
        import os
        from PIL import Image
        Image.frombytes('RGB', (1500, 1000), os.urandom(4_500_000)).save('a.png', compress_level=0)
        """;

    private static Jar jar;

    private final String project = UUID.randomUUID().toString();

    @BeforeAll
    static void open(@TempDir Path data) {
        jar = new Jar(Jar.Kind.FORKED
                .settings()
                .with(Options.IMAGE, Jar.variable("TEST_TOOLBOX"))
                .with(Options.DATA, data.toString())
                .with(Options.CONFIRM, "off")
                .with(Options.CONCURRENCY, "1")
                .with(Options.QUEUE, "0"));
    }

    @AfterAll
    static void close() {
        jar.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        im.save('a.jpg')                                                        | jpeg | 2000 | FF0000 | 0000FF
        im.save('a.jpg', progressive=True)                                      | jpeg | 2000 | FF0000 | 0000FF
        im.convert('CMYK').save('a.jpg')                                        | jpeg | 2000 | FF0000 | 0000FF
        im.convert('L').save('a.jpg')                                           | jpeg | 2000 | 4C4C4C | 1D1D1D
        im.save('a.jpg', exif=exif(3))                                          | jpeg | 2000 | 0000FF | FF0000
        im.save('a.jpg', exif=exif(6))                                          | jpeg | 400  | FF0000 | 0000FF
        im.save('a.jpg', exif=b'Exif\\0\\0broken')                              | jpeg | 2000 | FF0000 | 0000FF
        im.convert('P').save('a.png', exif=exif(8))                             | png  | 400  | 0000FF | FF0000
        im.putalpha(im.getchannel('R')); im.save('a.png')                       | png  | 2000 | FF0000 | FFFFFF
        im.save('a.png', transparency=(0, 0, 255))                              | png  | 2000 | FF0000 | FFFFFF
        p = im.convert('P'); p.save('a.gif', transparency=p.getpixel((0, 0)))   | png  | 2000 | FFFFFF | 0000FF
        im.getchannel('R').convert('1').save('a.png')                           | png  | 2000 | FFFFFF | 000000
        Image.new('I;16', (3000, 600), 0x8080).save('a.png')                    | png  | 2000 | 808080 | 808080
        im.save('a.gif', save_all=True, append_images=[im.rotate(180)])         | png  | 2000 | FF0000 | 0000FF
        im.save('a.png', save_all=True, append_images=[im.rotate(180)])         | png  | 2000 | FF0000 | 0000FF
        im.save('a.webp', save_all=True, append_images=[im.rotate(180)], method=0) | png | 2000 | FF0000 | 0000FF
        im.save('a.webp', lossless=True, exif=exif(3), method=0)                | png  | 2000 | 0000FF | FF0000
        im.save('a.png', 'JPEG')                                                | jpeg | 2000 | FF0000 | 0000FF
        im.resize((60000, 1)).save('a.png')                                     | png  | 2000 | FF0000 | 0000FF
        """)
    void everyKindOfPictureComesBackUprightAndOnWhite(String save, String type, int width, String first, String last)
            throws IOException {
        var reply = python(HALVES + save + PAD);
        assertThat(reply.run().warnings()).isEmpty();
        assertThat(reply.images()).extracting(ExecuteReply.Shown::mimeType).containsExactly("image/" + type);
        var picture = decode(reply.images().getFirst().data());
        assertThat(picture.getWidth()).isEqualTo(width);
        assertColour(picture.getRGB(0, 0), first);
        assertColour(picture.getRGB(width - 1, picture.getHeight() - 1), last);
    }

    @Test
    void hairlinesOnATransparentChartAllStayVisible() throws IOException {
        var reply = python(HALVES + """
            im = Image.new('RGBA', (6000, 60))
            for x in range(49, 6000, 300): im.paste('black', (x, 0, x + 1, 60))
            im.save('a.png')""" + PAD);
        var picture = decode(reply.images().getFirst().data());
        assertThat(IntStream.range(0, 2000).filter(x -> new Color(picture.getRGB(x, 10)).getRed() < 200))
                .hasSize(20);
    }

    @Test
    void noiseIsShrunkUntilItFitsAndTheFileStaysExact() throws IOException {
        var reply = python(NOISE);
        String data = reply.images().getFirst().data();
        assertThat(Base64.getDecoder().decode(data)).hasSizeBetween(Picture.MAX_BYTES / 2, Picture.MAX_BYTES);
        assertThat(decode(data).getWidth()).isBetween(800, 1499);
        assertThat(reply.files().getFirst().size()).isGreaterThan(4_500_000);
    }

    @Test
    void aBombOrADamagedPictureIsNamedAndSpoilsNoOther() {
        var reply = python(HALVES + """
            Image.new('1', (10_001, 10_000)).save('a.png')
            open('b.jpg', 'wb').write(b'\\xff\\xd8\\xff')
            im.save('c.png')""" + PAD);
        assertThat(reply.images()).extracting(ExecuteReply.Shown::path).containsExactly("c.png");
        assertThat(reply.run().warnings())
                .satisfiesExactly(
                        bomb -> assertThat(bomb).contains("a.png", "100 megapixels"),
                        damaged -> assertThat(damaged).contains("b.jpg", "could not be decoded"));
    }

    @Test
    void aLargeFigureThatASessionShowsIsScaled() {
        String code = """
            import matplotlib.pyplot as plt, numpy
            plt.figure(figsize=(8, 8)).figimage(numpy.random.rand(800, 800, 3)); plt.show()""";
        var reply = call("execute_python", Map.of("code", code, "mode", "full", "persistent", false));
        assertThat(reply.toJson().get("images").findValuesAsText("mime_type")).containsExactly("image/jpeg");
    }

    @Test
    void fileReadShowsALargePictureWholeAndScalingIsNoRunOfTheCallers() throws IOException {
        var told = new ArrayList<String>();
        jar.engine().runs().onEach(run -> told.add(run.runId()));
        var reply = python(NOISE);
        var shown = call(ToolNames.FILE_READ, Map.of("path", "a.png")).present();

        assertThat(shown.text()).contains("scaled down");
        assertThat(shown.fields().has("content")).isFalse();
        assertThat(shown.fields().get("next_offset").isNull()).isTrue();
        assertThat(decode(((Presentation.Image) shown.items().getFirst()).base64())
                        .getWidth())
                .isBetween(800, 1499);
        assertThat(told).containsExactly(reply.run().runId());
    }

    @Test
    void fileReadNeedsAPlaceOnlyForALargePicture() {
        python(NOISE + "Image.new('RGB', (2, 2)).save('small.png')");
        try (var _ = jar.engine().admission().acquire("another", new Cancellation())) {
            assertThat(call(ToolNames.FILE_READ, Map.of("path", "small.png"))
                            .present()
                            .items())
                    .hasOnlyElementsOfType(Presentation.Image.class);
            assertThat(call(ToolNames.FILE_READ, Map.of("path", "a.png"))
                            .present()
                            .text())
                    .contains("no sandbox was available");
        }
    }

    private ExecuteReply python(String code) {
        var reply = (ExecuteReply) call(ToolNames.CODE_EXECUTE, Map.of("language", "python", "code", code));
        assertThat(reply.run().exitCode()).as(reply.run().stderr()).isZero();
        return reply;
    }

    private ToolReply call(String tool, Map<String, ?> given) {
        var arguments = Json.object().put("project", project);
        given.forEach((name, value) -> arguments.set(name, Json.MAPPER.valueToTree(value)));
        return jar.engine().tools().call(tool, arguments, ToolCall.by(Caller.LOCAL));
    }

    private static BufferedImage decode(String base64) throws IOException {
        return ImageIO.read(new ByteArrayInputStream(Base64.getDecoder().decode(base64)));
    }

    private static void assertColour(int actual, String hex) {
        int expected = Integer.parseInt(hex, 16);
        for (int shift : new int[] {0, 8, 16}) {
            int level = expected >> shift & 0xFF;
            assertThat(actual >> shift & 0xFF).as("%06X", actual).isBetween(level - 8, level + 8);
        }
    }
}
