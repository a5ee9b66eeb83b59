package dev.belljar.picture;

import java.awt.image.BufferedImage;
import java.io.IOException;

/**
 * Shrinks a picture whose pixels arrive one by one, in any order, holding only the result. Each pixel is shared among
 * the cells that it covers, so a thin line grows paler but never vanishes, as it would if pixels were dropped.
 */
final class Canvas {
    private static final int MAX_SOURCE_SIDE = 65_535;
    private static final long MAX_SOURCE_PIXELS = 100_000_000;
    private static final int MAX_SIDE = 2000;
    private static final int MAX_PIXELS = 2_000_000;

    /** A cell's side in units of weight. 255 times its square fits in 21 bits, so one long sums all three colours. */
    private static final int UNITS = 90;

    private static final int BITS = 21;

    private final Axis across;
    private final Axis down;
    private final int stride;
    /** How much darker than white each cell is, so that what a decoder leaves out is white. */
    private final long[] ink;

    /** @param scale at most 1 */
    Canvas(int width, int height, double scale) {
        across = new Axis(width, scale);
        down = new Axis(height, scale);
        stride = across.cells + 1;
        ink = new long[stride * (down.cells + 1)];
    }

    /** The scale at which a picture of this size is first tried. */
    static double scaleFor(int width, int height) throws IOException {
        double pixels = (double) width * height;
        if (Math.min(width, height) < 1 || Math.max(width, height) > MAX_SOURCE_SIDE || pixels > MAX_SOURCE_PIXELS) {
            throw new IOException("it has " + width + " by " + height + " pixels");
        }
        return Math.min(1, Math.min((double) MAX_SIDE / Math.max(width, height), Math.sqrt(MAX_PIXELS / pixels)));
    }

    /** Each pixel may be added once. Colours are from 0 to 255. */
    void add(int x, int y, int red, int green, int blue) {
        long colour = (255L - red) << (2 * BITS) | (255L - green) << BITS | (255L - blue);
        if (colour == 0) {
            return;
        }
        int cell = down.cell[y] * stride + across.cell[x];
        long left = colour * across.weight[x];
        long right = colour * across.spill[x];
        ink[cell] += left * down.weight[y];
        ink[cell + 1] += right * down.weight[y];
        ink[cell + stride] += left * down.spill[y];
        ink[cell + stride + 1] += right * down.spill[y];
    }

    /** @param orientation as in Exif: 1 is upright, and 2 to 8 are the ways to mirror and turn */
    BufferedImage toImage(int orientation) {
        boolean transposed = orientation >= 5;
        boolean rightToLeft = orientation == 2 || orientation == 3 || orientation >= 7;
        boolean bottomUp = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
        var image = new BufferedImage(
                transposed ? down.cells : across.cells,
                transposed ? across.cells : down.cells,
                BufferedImage.TYPE_INT_RGB);
        int[] row = new int[image.getWidth()];
        for (int y = 0; y < image.getHeight(); y++) {
            for (int x = 0; x < row.length; x++) {
                int column = transposed ? y : x;
                int line = transposed ? x : y;
                long sums = ink[
                        (bottomUp ? down.cells - 1 - line : line) * stride
                                + (rightToLeft ? across.cells - 1 - column : column)];
                row[x] = level(sums >> (2 * BITS)) << 16 | level(sums >> BITS) << 8 | level(sums);
            }
            image.getRaster().setDataElements(0, y, row.length, 1, row);
        }
        return image;
    }

    private static int level(long sums) {
        return 255 - ((int) (sums & ((1 << BITS) - 1)) + UNITS * UNITS / 2) / (UNITS * UNITS);
    }

    /** For each source position: its cell, its weight there, and its weight in the next. A cell's add up exactly. */
    private static final class Axis {
        final int cells;
        final int[] cell;
        final int[] weight;
        final int[] spill;

        Axis(int length, double scale) {
            cells = Math.clamp(Math.round(length * scale), 1, length);
            cell = new int[length];
            weight = new int[length];
            spill = new int[length];
            for (int at = 0; at < length; at++) {
                int from = (int) ((long) at * cells * UNITS / length);
                int to = (int) ((at + 1L) * cells * UNITS / length);
                cell[at] = from / UNITS;
                spill[at] = Math.max(0, to - (cell[at] + 1) * UNITS);
                weight[at] = to - from - spill[at];
            }
        }
    }
}
