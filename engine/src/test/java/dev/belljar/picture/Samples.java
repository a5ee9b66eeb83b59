package dev.belljar.picture;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntBinaryOperator;
import java.util.zip.CRC32;
import java.util.zip.DeflaterOutputStream;
import javax.imageio.IIOImage;
import javax.imageio.ImageIO;
import javax.imageio.ImageWriteParam;
import javax.imageio.stream.MemoryCacheImageOutputStream;

/** Makes pictures, with the JDK's own encoders where they can. */
final class Samples {
    private Samples() {}

    static BufferedImage draw(int width, int height, int type, IntBinaryOperator argb) {
        var image = new BufferedImage(width, height, type);
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                image.setRGB(x, y, argb.applyAsInt(x, y));
            }
        }
        return image;
    }

    /** Slopes, edges and grain, so that every frequency occurs. No side is a multiple of a JPEG's block. */
    static BufferedImage scene(int type) {
        var grain = new Random(1);
        return draw(
                203,
                117,
                type,
                (x, y) -> 0xFF000000 | (x + grain.nextInt(50)) << 16 | y << 9 | ((x / 40 + y / 40) % 2 * 200));
    }

    static byte[] encode(BufferedImage image, String format, boolean progressive) throws IOException {
        return encode(new IIOImage(image, null, null), format, progressive);
    }

    static byte[] encode(IIOImage image, String format, boolean progressive) throws IOException {
        var bytes = new ByteArrayOutputStream();
        var writer = ImageIO.getImageWritersByFormatName(format).next();
        try (var out = new MemoryCacheImageOutputStream(bytes)) {
            var parameters = writer.getDefaultWriteParam();
            parameters.setProgressiveMode(progressive ? ImageWriteParam.MODE_DEFAULT : ImageWriteParam.MODE_DISABLED);
            writer.setOutput(out);
            writer.write(null, image, parameters);
        }
        return bytes.toByteArray();
    }

    /** Bytes after a picture's end are ignored, so a small one can be made to need decoding. */
    static byte[] padded(byte[] picture) {
        return Arrays.copyOf(picture, Math.max(picture.length, Pictures.MAX_BYTES + 1));
    }

    static BufferedImage decode(byte[] picture) throws IOException {
        return ImageIO.read(new ByteArrayInputStream(picture));
    }

    /** A black PNG with one bit for each pixel, which may be far too large to draw, and a comment of the given size. */
    static byte[] blackPng(int width, int height, int commentBytes) throws IOException {
        var rows = new ByteArrayOutputStream();
        try (var deflating = new DeflaterOutputStream(rows)) {
            for (int y = 0; y < height; y++) {
                deflating.write(new byte[1 + Math.ceilDiv(width, 8)]);
            }
        }
        var png = new ByteArrayOutputStream();
        png.write(new byte[] {(byte) 0x89, 'P', 'N', 'G', '\r', '\n', 0x1A, '\n'});
        png.write(chunk(
                "IHDR",
                ByteBuffer.allocate(13)
                        .putInt(width)
                        .putInt(height)
                        .put((byte) 1)
                        .array()));
        png.write(chunk("noTe", new byte[commentBytes]));
        png.write(chunk("IDAT", rows.toByteArray()));
        png.write(chunk("IEND", new byte[0]));
        return padded(png.toByteArray());
    }

    /** The mean difference of a sample, from 0 to 255. Grey is compared as stored, not as the JDK would convert it. */
    static double difference(BufferedImage actual, BufferedImage expected) {
        boolean grey = expected.getColorModel().getNumColorComponents() == 1;
        int surplusBits = expected.getSampleModel().getSampleSize(0) - 8;
        long sum = 0;
        for (int y = 0; y < expected.getHeight(); y++) {
            for (int x = 0; x < expected.getWidth(); x++) {
                int rgb = grey
                        ? 0x010101 * (expected.getRaster().getSample(x, y, 0) >> surplusBits)
                        : expected.getRGB(x, y);
                for (int shift = 0; shift < 24; shift += 8) {
                    sum += Math.abs((actual.getRGB(x, y) >> shift & 0xFF) - (rgb >> shift & 0xFF));
                }
            }
        }
        return sum / (3.0 * expected.getWidth() * expected.getHeight());
    }

    private static byte[] chunk(String type, byte[] data) {
        var chunk = ByteBuffer.allocate(data.length + 12)
                .putInt(data.length)
                .put(type.getBytes(US_ASCII))
                .put(data);
        var check = new CRC32();
        check.update(chunk.array(), 4, data.length + 4);
        return chunk.putInt((int) check.getValue()).array();
    }
}
