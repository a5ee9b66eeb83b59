package dev.belljar.picture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Decodes a baseline or progressive JPEG straight to a smaller size. The JDK's reader is C, where a fault would hand the
 * host to whoever made the picture. TwelveMonkeys' wraps it, and Commons Imaging's holds every pixel and reads no
 * progressive file. Here damage can only raise an exception.
 */
final class JpegDecoder {
    private static final long MAX_PLANE_BYTES = 20 << 20;

    private static final int BASELINE = 0xC0;
    private static final int EXTENDED = 0xC1;
    private static final int PROGRESSIVE = 0xC2;
    private static final int HUFFMAN_TABLES = 0xC4;
    private static final int START = 0xD8;
    private static final int END = 0xD9;
    private static final int SCAN = 0xDA;
    private static final int QUANTIZERS = 0xDB;
    private static final int RESTART_INTERVAL = 0xDD;
    private static final int EXIF = 0xE1;
    private static final int ADOBE = 0xEE;
    private static final int ORIENTATION_TAG = 0x112;

    private final Source source;
    private final List<JpegPlane> planes = new ArrayList<>();
    private final int[][] quantizers = new int[4][64];
    /** By the byte that names a table: 0 to 3 for averages, and 16 to 19 for detail. */
    private final JpegScan.Code[] codes = new JpegScan.Code[20];

    private int width;
    private int height;
    private int mostAcross;
    private int mostDown;
    private int side;
    private boolean progressive;
    private int restartInterval;
    private int adobeTransform = -1;
    private int orientation = 1;

    JpegDecoder(Source source) {
        this.source = source;
        Arrays.fill(codes, new JpegScan.Code(ByteBuffer.allocate(16)));
    }

    BufferedImage decode() throws IOException {
        for (int marker = JpegScan.nextMarker(source); marker != END; marker = JpegScan.nextMarker(source)) {
            if (marker != START && !JpegScan.isRestart(marker)) {
                byte[] segment = new byte[source.readUnsignedShort() - Short.BYTES];
                source.readFully(segment);
                read(marker, ByteBuffer.wrap(segment));
            }
        }
        if (planes.isEmpty()) {
            throw new IOException("it is neither baseline nor progressive");
        }
        var canvas = paint();
        planes.clear(); // So that the heap need not hold them beside the image.
        return canvas.toImage(orientation);
    }

    private void read(int marker, ByteBuffer segment) throws IOException {
        switch (marker) {
            case BASELINE, EXTENDED, PROGRESSIVE -> readFrame(segment, marker == PROGRESSIVE);
            case SCAN -> readScan(segment);
            case QUANTIZERS -> readQuantizers(segment);
            case HUFFMAN_TABLES -> {
                while (segment.hasRemaining()) {
                    codes[segment.get()] = new JpegScan.Code(segment);
                }
            }
            case RESTART_INTERVAL -> restartInterval = segment.getChar();
            case EXIF -> readOrientation(segment);
            case ADOBE -> adobeTransform = startsWith(segment, "Adobe") ? segment.get(11) : adobeTransform;
            default -> {}
        }
    }

    private void readQuantizers(ByteBuffer segment) {
        while (segment.hasRemaining()) {
            int name = segment.get();
            Arrays.setAll(quantizers[name & 0xF], _ -> name >> 4 == 0 ? segment.get() & 0xFF : segment.getChar());
        }
    }

    private void readFrame(ByteBuffer segment, boolean isProgressive) throws IOException {
        int precision = segment.get();
        height = segment.getChar();
        width = segment.getChar();
        int count = segment.get();
        if (!planes.isEmpty() || precision != Byte.SIZE || !List.of(1, 3, 4).contains(count)) {
            throw new IOException("its frame is of an unknown kind");
        }
        progressive = isProgressive;
        for (int index = 0; index < count; index++) {
            int id = segment.get();
            int sampling = segment.get();
            planes.add(new JpegPlane(id, sampling >> 4 & 0xF, sampling & 0xF, segment.get()));
        }
        mostAcross = planes.stream().mapToInt(plane -> plane.across).max().orElseThrow();
        mostDown = planes.stream().mapToInt(plane -> plane.down).max().orElseThrow();
        int unitsAcross = Math.ceilDiv(width, 8 * mostAcross);
        int unitsDown = Math.ceilDiv(height, 8 * mostDown);
        long blocks = planes.stream()
                .mapToLong(plane -> (long) unitsAcross * plane.across * unitsDown * plane.down)
                .sum();
        side = (int) Math.ceil(8 * Canvas.scaleFor(width, height));
        while (blocks * JpegPlane.bytesPerBlock(side, progressive) > MAX_PLANE_BYTES) {
            if (--side == 0) {
                throw new IOException("it needs too much memory");
            }
        }
        planes.forEach(plane -> plane.allocate(unitsAcross, unitsDown, side, progressive));
    }

    private void readScan(ByteBuffer segment) throws IOException {
        var parts = new ArrayList<JpegScan.Part>();
        for (int count = Math.min(segment.get(), planes.size()); count > 0; count--) {
            int id = segment.get();
            int tables = segment.get();
            var plane =
                    planes.stream().filter(each -> each.id == id).findFirst().orElseThrow();
            parts.add(new JpegScan.Part(plane, codes[tables >> 4], codes[16 + (tables & 0xF)]));
        }
        int first = segment.get();
        int last = segment.get();
        int bits = segment.get();
        var band = progressive
                ? new JpegScan.Band(first, last, bits >> 4 != 0, bits & 0xF)
                : new JpegScan.Band(0, 63, false, 0);
        var plane = parts.getFirst().plane();
        boolean alone = parts.size() == 1;
        new JpegScan(source, parts, band)
                .read(
                        Math.ceilDiv(width * (alone ? plane.across : 1), 8 * mostAcross),
                        Math.ceilDiv(height * (alone ? plane.down : 1), 8 * mostDown),
                        restartInterval);
    }

    /** A camera stores its rows as the sensor lay, and says here which way is up. */
    private void readOrientation(ByteBuffer segment) {
        if (!startsWith(segment, "Exif\0\0")) {
            return;
        }
        try {
            var tiff = segment.position(6).slice();
            tiff.order(tiff.get(0) == 'I' ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
            int directory = tiff.getInt(4);
            for (int entry = 0; entry < tiff.getChar(directory); entry++) {
                int at = directory + 2 + 12 * entry;
                if (tiff.getChar(at) == ORIENTATION_TAG && tiff.getChar(at + 8) <= 8) {
                    orientation = tiff.getChar(at + 8);
                }
            }
        } catch (IndexOutOfBoundsException e) {
            // The picture is whole without it.
        }
    }

    private Canvas paint() throws IOException {
        int across = Math.ceilDiv(width * side, 8);
        int down = Math.ceilDiv(height * side, 8);
        var canvas = new Canvas(across, down, Canvas.scaleFor(across, down));
        planes.forEach(plane -> plane.transform(quantizers[plane.quantizer]));
        int[][] rows = new int[planes.size()][across];
        boolean isLumaAndChroma = rows.length == 4
                ? adobeTransform == 2
                : rows.length == 3 && adobeTransform != 0 && planes.getFirst().id != 'R';
        for (int y = 0; y < down; y++) {
            for (int index = 0; index < rows.length; index++) {
                var plane = planes.get(index);
                plane.readRow(y * plane.down / mostDown, mostAcross, rows[index]);
            }
            if (isLumaAndChroma) {
                toRgb(rows);
            }
            if (rows.length == 4) {
                applyBlack(rows, isLumaAndChroma);
            }
            int step = rows.length == 1 ? 0 : 1;
            for (int x = 0; x < across; x++) {
                canvas.add(x, y, rows[0][x], rows[step][x], rows[2 * step][x]);
            }
        }
        return canvas;
    }

    private static void toRgb(int[][] rows) {
        for (int x = 0; x < rows[0].length; x++) {
            float luma = rows[0][x] + 0.5f;
            int blue = rows[1][x] - 128;
            int red = rows[2][x] - 128;
            rows[0][x] = Math.clamp((int) (luma + 1.402f * red), 0, 255);
            rows[1][x] = Math.clamp((int) (luma - 0.344136f * blue - 0.714136f * red), 0, 255);
            rows[2][x] = Math.clamp((int) (luma + 1.772f * blue), 0, 255);
        }
    }

    /** In CMYK as Adobe writes it, 255 is no ink. By way of luma and chroma, the three colours are the other way round. */
    private static void applyBlack(int[][] rows, boolean inverted) {
        for (int colour = 0; colour < 3; colour++) {
            for (int x = 0; x < rows[colour].length; x++) {
                rows[colour][x] = (inverted ? 255 - rows[colour][x] : rows[colour][x]) * rows[3][x] / 255;
            }
        }
    }

    private static boolean startsWith(ByteBuffer segment, String name) {
        return ISO_8859_1.decode(segment.duplicate()).toString().startsWith(name);
    }
}
