package dev.belljar.picture;

import java.awt.Point;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.DataBufferByte;
import java.awt.image.IndexColorModel;
import java.awt.image.Raster;
import java.awt.image.SampleModel;
import java.awt.image.WritableRaster;
import java.io.IOException;
import javax.imageio.ImageIO;

/** Decodes a PNG, or a GIF's first frame, with the JDK's readers. Both are Java, and neither applies a colour profile. */
final class LosslessDecoder {
    /** The readers keep comments and the like in memory, even when told to ignore them. */
    private static final int MAX_METADATA_BYTES = 2 << 20;

    private static final int PNG_SIGNATURE_BYTES = 8;
    private static final int PNG_CHUNK_OVERHEAD = 12;
    private static final int IDAT = 0x49444154;
    private static final int IEND = 0x49454E44;

    private LosslessDecoder() {}

    static BufferedImage decode(String mimeType, Source source) throws IOException {
        if (mimeType.equals(Pictures.PNG)) {
            checkChunks(source);
        } else {
            source.endAt(MAX_METADATA_BYTES);
        }
        var reader = ImageIO.getImageReadersByMIMEType(mimeType).next();
        try {
            reader.setInput(source, false, true);
            int width = reader.getWidth(0);
            int height = reader.getHeight(0);
            var canvas = new Canvas(width, height, Canvas.scaleFor(width, height));
            var type = reader.getImageTypes(0).next();
            source.endAt(source.length());
            var funnel = new Funnel(type.getSampleModel(width, height), type.getColorModel(), canvas, source);
            var parameters = reader.getDefaultReadParam();
            parameters.setDestination(new BufferedImage(type.getColorModel(), funnel, false, null));
            reader.read(0, parameters);
            return canvas.toImage(1);
        } finally {
            reader.dispose();
        }
    }

    private static void checkChunks(Source source) throws IOException {
        long metadata = 0;
        source.seek(PNG_SIGNATURE_BYTES);
        for (int type = 0; type != IEND && source.getStreamPosition() < source.length(); ) {
            long length = source.readUnsignedInt();
            type = source.readInt();
            metadata += type == IDAT ? 0 : PNG_CHUNK_OVERHEAD + length;
            if (metadata > MAX_METADATA_BYTES) {
                throw new IOException("it has too much metadata");
            }
            source.seek(source.getStreamPosition() + length + Integer.BYTES);
        }
        source.seek(0);
    }

    /** A raster with no room for pixels: it passes each on to a canvas. These are the setters that the readers use. */
    private static final class Funnel extends WritableRaster {
        private final ColorModel colours;
        private final Canvas canvas;
        private final Source source;
        private final int surplusBits;
        private int pixels;

        Funnel(SampleModel layout, ColorModel colours, Canvas canvas, Source source) {
            super(layout, new DataBufferByte(1), new Point());
            this.colours = colours;
            this.canvas = canvas;
            this.source = source;
            this.surplusBits = Math.max(0, layout.getSampleSize(0) - Byte.SIZE);
        }

        @Override
        public void setRect(int dx, int dy, Raster rows) {
            int bands = rows.getNumBands();
            for (int y = 0; y < rows.getHeight(); y++) {
                int[] row = rows.getPixels(0, y, rows.getWidth(), 1, (int[]) null);
                for (int x = 0; x < rows.getWidth(); x++) {
                    add(dx + x, dy + y, row, x * bands);
                }
            }
        }

        @Override
        public void setPixel(int x, int y, int[] pixel) {
            add(x, y, pixel, 0);
        }

        @Override
        public void setDataElements(int x, int y, int width, int height, Object indices) {
            int[] index = new int[1];
            for (int at = 0; at < width * height; at++) {
                index[0] = ((byte[]) indices)[at] & 0xFF;
                add(x + at % width, y + at / width, index, 0);
            }
        }

        // The colour model's own conversion would take grey for linear light, and go through native code.
        private void add(int x, int y, int[] from, int at) {
            if ((pixels++ & 0xFFFF) == 0) {
                source.checkDeadline();
            }
            if (colours instanceof IndexColorModel palette) {
                int argb = palette.getRGB(from[at]);
                addOnWhite(x, y, argb >> 16 & 0xFF, argb >> 8 & 0xFF, argb & 0xFF, argb >>> 24);
            } else {
                int step = numBands < 3 ? 0 : 1;
                addOnWhite(
                        x,
                        y,
                        from[at] >> surplusBits,
                        from[at + step] >> surplusBits,
                        from[at + 2 * step] >> surplusBits,
                        numBands % 2 == 0 ? from[at + numBands - 1] >> surplusBits : 255);
            }
        }

        private void addOnWhite(int x, int y, int red, int green, int blue, int alpha) {
            if (alpha == 255) {
                canvas.add(x, y, red, green, blue);
            } else {
                canvas.add(x, y, onWhite(red, alpha), onWhite(green, alpha), onWhite(blue, alpha));
            }
        }

        private static int onWhite(int level, int alpha) {
            return 255 - (255 - level) * alpha / 255;
        }
    }
}
