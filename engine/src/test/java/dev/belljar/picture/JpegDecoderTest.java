package dev.belljar.picture;

import static java.awt.image.BufferedImage.TYPE_3BYTE_BGR;
import static java.awt.image.BufferedImage.TYPE_BYTE_GRAY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.awt.image.BufferedImage;
import java.awt.image.DataBuffer;
import java.awt.image.Raster;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HexFormat;
import javax.imageio.IIOImage;
import javax.imageio.ImageIO;
import javax.imageio.ImageTypeSpecifier;
import javax.imageio.metadata.IIOMetadataNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The JDK's own reader is the reference. */
class JpegDecoderTest {
    private static final String METADATA = "javax_imageio_jpeg_image_1.0";

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void greyAndColourAgreeWithTheJdk(boolean progressive) throws IOException {
        byte[] grey = Samples.encode(Samples.scene(TYPE_BYTE_GRAY), "jpeg", progressive);
        assertThat(Samples.difference(decode(grey), Samples.decode(grey))).isLessThan(0.1);
        // The JDK smooths colour as it enlarges it.
        byte[] colour = Samples.encode(Samples.scene(TYPE_3BYTE_BGR), "jpeg", progressive);
        assertThat(Samples.difference(decode(colour), Samples.decode(colour))).isLessThan(2.5);
    }

    @Test
    void restartMarkersChangeNoPixel() throws IOException {
        var scene = Samples.scene(TYPE_3BYTE_BGR);
        var writer = ImageIO.getImageWritersByFormatName("jpeg").next();
        var metadata = writer.getDefaultImageMetadata(new ImageTypeSpecifier(scene), null);
        var tree = metadata.getAsTree(METADATA);
        var restarts = new IIOMetadataNode("dri");
        restarts.setAttribute("interval", "5");
        tree.getLastChild().insertBefore(restarts, tree.getLastChild().getFirstChild());
        metadata.setFromTree(METADATA, tree);
        byte[] marked = Samples.encode(new IIOImage(scene, null, metadata), "jpeg", false);
        assertThat(marked).containsSequence(0xFF, 0xD7);
        assertThat(Samples.difference(decode(marked), decode(Samples.encode(scene, "jpeg", false))))
                .isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLargePictureIsDecodedStraightToItsSmallerSize(boolean progressive) throws IOException {
        var large = Samples.draw(6000, 48, TYPE_3BYTE_BGR, (x, _) -> 0x010101 * (x % 600 / 3));
        var small = Samples.draw(2000, 16, TYPE_3BYTE_BGR, (x, _) -> 0x010101 * (x % 200));
        var decoded = decode(Samples.encode(large, "jpeg", progressive));
        assertThat(decoded.getWidth()).isEqualTo(2000);
        assertThat(Samples.difference(decoded, small)).isLessThan(1);
    }

    @Test
    void inksBecomeLight() throws IOException {
        var inks = Raster.createInterleavedRaster(DataBuffer.TYPE_BYTE, 1, 1, 4, null);
        inks.setPixel(0, 0, new int[] {254, 128, 0, 128});
        assertThat(decode(Samples.encode(new IIOImage(inks, null, null), "jpeg", false))
                        .getRGB(0, 0))
                .isEqualTo(0xFF7F4000);
    }

    /** The stored picture is 32 by 16, with a white block at its top left. */
    @ParameterizedTest
    @CsvSource({"1,32,0,0", "2,32,31,0", "3,32,31,15", "4,32,0,15", "5,16,0,0", "6,16,15,0", "7,16,15,31", "8,16,0,31"})
    void aPhotographIsTurnedUpright(int orientation, int width, int whiteX, int whiteY) throws IOException {
        byte[] stored =
                Samples.encode(Samples.draw(32, 16, TYPE_BYTE_GRAY, (x, y) -> x < 8 && y < 8 ? -1 : 0), "jpeg", false);
        byte[] exif = HexFormat.of()
                .parseHex("ffd8ffe1001e457869660000" + "4d4d002a000000080001"
                        + "011200030000000100%02x0000".formatted(orientation));
        var upright = decode(ByteBuffer.allocate(exif.length + stored.length - 2)
                .put(exif)
                .put(stored, 2, stored.length - 2)
                .array());
        assertThat(upright.getWidth()).isEqualTo(width);
        assertThat(upright.getRGB(whiteX, whiteY)).isEqualTo(-1);
    }

    @Test
    void aFrameThatWouldNotFitInMemoryIsRefusedBeforeAnyIsTaken() {
        byte[] progressive = HexFormat.of().parseHex("ffd8ffc2001108" + "27102710" + "03011100021100031100" + "ffd9");
        assertThatIOException().isThrownBy(() -> decode(progressive)).withMessageContaining("too much memory");
    }

    private static BufferedImage decode(byte[] jpeg) throws IOException {
        try (var source = new Source(Source.Content.of(jpeg), jpeg.length, Duration.ofMinutes(1))) {
            return new JpegDecoder(source).decode();
        }
    }
}
