package dev.belljar.picture;

import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import javax.imageio.IIOImage;
import javax.imageio.ImageIO;
import javax.imageio.ImageWriteParam;
import javax.imageio.stream.MemoryCacheImageOutputStream;

/** Encodes pixels in at most {@link Pictures#MAX_BYTES}. The JDK's JPEG writer is native, but it is given only pixels. */
final class Encoder {
    /** For a PNG this is the deflate level, reversed: 6 of 9. */
    private static final float PNG_QUALITY = 0.3f;

    private static final float JPEG_QUALITY = 0.8f;

    private Encoder() {}

    static Picture fit(BufferedImage image, String sourceType) throws IOException {
        if (!sourceType.equals(Pictures.JPEG)) {
            // It may be a chart, whose lines and letters a JPEG would blur.
            byte[] png = encode(image, Pictures.PNG, PNG_QUALITY);
            if (png.length <= Pictures.MAX_BYTES) {
                return new Picture(Pictures.PNG, png);
            }
        }
        byte[] jpeg = encode(image, Pictures.JPEG, JPEG_QUALITY);
        for (double scale = 1; jpeg.length > Pictures.MAX_BYTES; ) {
            scale *= 0.95 * Math.sqrt((double) Pictures.MAX_BYTES / jpeg.length);
            jpeg = encode(shrink(image, scale), Pictures.JPEG, JPEG_QUALITY);
        }
        return new Picture(Pictures.JPEG, jpeg);
    }

    private static BufferedImage shrink(BufferedImage image, double scale) {
        var canvas = new Canvas(image.getWidth(), image.getHeight(), scale);
        int[] row = new int[image.getWidth()];
        for (int y = 0; y < image.getHeight(); y++) {
            image.getRaster().getDataElements(0, y, row.length, 1, row);
            for (int x = 0; x < row.length; x++) {
                canvas.add(x, y, row[x] >> 16 & 0xFF, row[x] >> 8 & 0xFF, row[x] & 0xFF);
            }
        }
        return canvas.toImage(1);
    }

    private static byte[] encode(BufferedImage image, String mimeType, float quality) throws IOException {
        var bytes = new ByteArrayOutputStream();
        var writer = ImageIO.getImageWritersByMIMEType(mimeType).next();
        try (var out = new MemoryCacheImageOutputStream(bytes)) {
            var parameters = writer.getDefaultWriteParam();
            parameters.setCompressionMode(ImageWriteParam.MODE_EXPLICIT);
            parameters.setCompressionQuality(quality);
            writer.setOutput(out);
            writer.write(null, new IIOImage(image, null, null), parameters);
        } finally {
            writer.dispose();
        }
        return bytes.toByteArray();
    }
}
