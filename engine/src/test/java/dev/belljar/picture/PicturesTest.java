package dev.belljar.picture;

import static java.awt.image.BufferedImage.TYPE_3BYTE_BGR;
import static java.awt.image.BufferedImage.TYPE_4BYTE_ABGR;
import static java.awt.image.BufferedImage.TYPE_BYTE_BINARY;
import static java.awt.image.BufferedImage.TYPE_BYTE_GRAY;
import static java.awt.image.BufferedImage.TYPE_BYTE_INDEXED;
import static java.awt.image.BufferedImage.TYPE_INT_RGB;
import static java.awt.image.BufferedImage.TYPE_USHORT_GRAY;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PicturesTest {
    private static final byte[] WEBP_HEAD = "RIFF1234WEBPVP8L".getBytes(ISO_8859_1);

    @Test
    void picturesAreKnownByTheirFirstBytes() throws IOException {
        for (String format : List.of("png", "jpeg", "gif")) {
            byte[] picture = Samples.encode(Samples.scene(TYPE_BYTE_INDEXED), format, false);
            assertThat(Pictures.mimeType(Arrays.copyOf(picture, 16))).contains("image/" + format);
        }
        assertThat(Pictures.mimeType(WEBP_HEAD)).contains("image/webp");
        for (String other : List.of("", "GIF", "RIFF1234WAVEfmt ", "<svg>")) {
            assertThat(Pictures.fit(other.getBytes(ISO_8859_1))).isEmpty();
        }
    }

    @Test
    void aPictureThatFitsIsUnchanged() {
        byte[] largest = Arrays.copyOf(WEBP_HEAD, Pictures.MAX_BYTES);
        assertThat(Pictures.fit(largest).orElseThrow().data()).isEqualTo(largest);
        assertThat(Pictures.fit(Samples.padded(WEBP_HEAD))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            ints = {
                TYPE_3BYTE_BGR,
                TYPE_4BYTE_ABGR,
                TYPE_BYTE_GRAY,
                TYPE_USHORT_GRAY,
                TYPE_BYTE_INDEXED,
                TYPE_BYTE_BINARY
            })
    void everyKindOfPngAndGifKeepsItsColours(int type) throws IOException {
        for (String format : type == TYPE_BYTE_INDEXED ? List.of("png", "gif") : List.of("png")) {
            for (boolean interlaced : new boolean[] {false, true}) {
                var scene = Samples.scene(type);
                assertThat(Samples.difference(fitted(Samples.encode(scene, format, interlaced)), scene))
                        .isZero();
            }
        }
    }

    @Test
    void hairlinesOnATransparentChartAllStayVisibleOnWhite() throws IOException {
        var chart = Samples.draw(6000, 60, TYPE_4BYTE_ABGR, (x, _) -> x % 100 == 50 ? 0xFF000000 : 0);
        var fitted = fitted(Samples.encode(chart, "png", false));
        assertThat(List.of(fitted.getWidth(), fitted.getHeight())).containsExactly(2000, 20);
        assertThat(IntStream.range(0, 2000)
                        .map(x -> fitted.getRGB(x, 10) & 0xFF)
                        .filter(level -> level != 255))
                .hasSize(60)
                .containsOnly(170);
    }

    @Test
    void noiseIsShrunkUntilItFits(@TempDir Path folder) throws IOException {
        var random = new Random(1);
        var noise = Samples.draw(1500, 1000, TYPE_INT_RGB, (_, _) -> random.nextInt());
        var file = Files.write(folder.resolve("noise"), Samples.encode(noise, "png", false));
        try (var channel = Files.newByteChannel(file).position(100)) {
            var picture = Pictures.fit(channel).orElseThrow();
            assertThat(picture.data()).hasSizeBetween(Pictures.MAX_BYTES / 2, Pictures.MAX_BYTES);
            assertThat(Pictures.mimeType(picture.data())).contains(picture.mimeType());
            assertThat(Samples.decode(picture.data()).getWidth()).isBetween(800, 1499);
        }
    }

    @Test
    void pixelsMetadataAndTimeAreBounded() throws IOException {
        assertThat(Pictures.fit(Samples.blackPng(10, 10, 1 << 20))).isPresent();
        assertThat(Pictures.fit(Samples.blackPng(10, 10, 3 << 20))).isEmpty();
        assertThat(Pictures.fit(Samples.blackPng(10_001, 10_000, 0))).isEmpty();
        assertThat(Pictures.fit(Samples.blackPng(70_000, 1, 0))).isEmpty();
        assertThat(Pictures.fit(Samples.blackPng(5000, 5000, 0), Duration.ofMillis(20)))
                .isEmpty();
    }

    @Test
    void damageGivesAPictureOrNothingButNeverAnException() throws IOException {
        var random = new Random(1);
        for (String format : List.of("png", "jpeg", "gif")) {
            byte[] whole = Samples.encode(Samples.scene(TYPE_BYTE_INDEXED).getSubimage(0, 0, 40, 24), format, true);
            var outcomes = IntStream.range(0, 150).mapToObj(_ -> {
                byte[] damaged = Samples.padded(whole);
                damaged[random.nextInt(whole.length)] ^= (byte) (1 << random.nextInt(3));
                damaged[random.nextInt(30)] ^= (byte) random.nextInt(2);
                return Pictures.fit(damaged).isPresent();
            });
            assertThat(outcomes).as(format).contains(true, false);
        }
    }

    @Test
    void largePicturesAtOnceNeedLittleHeapAndNeitherADisplayNorATemporaryFile(@TempDir Path folder) throws Exception {
        var png = Files.write(folder.resolve("png"), Samples.blackPng(5000, 5000, 0));
        var photo = new BufferedImage(4000, 3000, TYPE_3BYTE_BGR);
        var jpeg = Files.write(folder.resolve("jpeg"), Samples.padded(Samples.encode(photo, "jpeg", true)));
        var command = new ProcessBuilder(
                        ProcessHandle.current().info().command().orElseThrow(),
                        "-Xmx56m",
                        "-XX:+UseSerialGC",
                        "-Djava.io.tmpdir=/proc",
                        "-cp",
                        System.getProperty("java.class.path"),
                        FitAtOnce.class.getName(),
                        png.toString(),
                        jpeg.toString(),
                        jpeg.toString())
                .redirectErrorStream(true);
        command.environment().put("DISPLAY", "none");
        assertThat(command.start().inputReader().lines())
                .containsExactlyInAnyOrder("image/png", "image/jpeg", "image/jpeg");
    }

    /** Prints the type of each file once it is fitted, and any library of X or of fonts that was loaded. */
    static final class FitAtOnce {
        private FitAtOnce() {}

        public static void main(String[] files) throws Exception {
            try (var threads = Executors.newCachedThreadPool()) {
                for (String file : files) {
                    byte[] bytes = Files.readAllBytes(Path.of(file));
                    threads.execute(() ->
                            System.out.println(Pictures.fit(bytes).orElseThrow().mimeType()));
                }
            }
            Files.readAllLines(Path.of("/proc/self/maps")).stream()
                    .filter(line -> line.matches(".*(libX|xawt|libfont|freetype).*"))
                    .forEach(System.out::println);
        }
    }

    private static BufferedImage fitted(byte[] picture) throws IOException {
        return Samples.decode(
                Pictures.fit(Samples.padded(picture)).orElseThrow().data());
    }
}
