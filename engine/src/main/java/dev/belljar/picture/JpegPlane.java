package dev.belljar.picture;

/**
 * One component of a JPEG, as blocks of 8 by 8 frequencies. Only the lowest {@code side} by {@code side} of each block
 * are kept. Transformed back, they give the picture at {@code side}/8 of its size, in the same memory.
 */
final class JpegPlane {
    /** Where each frequency lies in its block, in the zigzag order of the file. */
    private static final int[] ZIGZAG = zigzag();

    final int id;
    /** Its blocks in each unit of an interleaved scan. */
    final int across;

    final int down;
    final int quantizer;

    private int stride;
    private int side;
    private final int[] slots = new int[64];
    private short[] values = new short[0];
    /** A bit for each frequency of a block, kept or not: a later scan of a progressive file cannot be read without. */
    private long[] nonZero = new long[0];

    JpegPlane(int id, int across, int down, int quantizer) {
        this.id = id;
        this.across = across;
        this.down = down;
        this.quantizer = quantizer;
    }

    static int bytesPerBlock(int side, boolean progressive) {
        return side * side * Short.BYTES + (progressive ? Long.BYTES : 0);
    }

    void allocate(int unitsAcross, int unitsDown, int side, boolean progressive) {
        this.side = side;
        stride = unitsAcross * across;
        int blocks = stride * unitsDown * down;
        values = new short[blocks * side * side];
        nonZero = new long[progressive ? blocks : 0];
        for (int frequency = 0; frequency < slots.length; frequency++) {
            int row = ZIGZAG[frequency] / 8;
            int column = ZIGZAG[frequency] % 8;
            slots[frequency] = row < side && column < side ? row * side + column : -1;
        }
    }

    int block(int column, int row) {
        return row * stride + column;
    }

    void add(int block, int frequency, int amount) {
        if (slots[frequency] >= 0) {
            values[block * side * side + slots[frequency]] += (short) amount;
        }
        if (nonZero.length > 0) {
            nonZero[block] |= 1L << frequency;
        }
    }

    boolean isNonZero(int block, int frequency) {
        return (nonZero[block] >>> frequency & 1) != 0;
    }

    /** Moves a value away from zero. */
    void grow(int block, int frequency, int amount) {
        if (slots[frequency] >= 0) {
            add(block, frequency, values[block * side * side + slots[frequency]] < 0 ? -amount : amount);
        }
    }

    /** Turns frequencies into levels from 0 to 255, by the inverse cosine transform. */
    void transform(int[] steps) {
        float[] basis = new float[side * side];
        for (int at = 0; at < basis.length; at++) {
            int frequency = at % side;
            int position = at / side;
            double wave = Math.cos((2 * position + 1) * frequency * Math.PI / (2 * side));
            basis[at] = (float) (wave * (frequency == 0 ? Math.sqrt(0.125) : 0.5));
        }
        float[] block = new float[side * side];
        float[] halfway = new float[side * side];
        for (int start = 0; start < values.length; start += block.length) {
            for (int frequency = 0; frequency < slots.length; frequency++) {
                if (slots[frequency] >= 0) {
                    block[slots[frequency]] = (float) values[start + slots[frequency]] * steps[frequency];
                }
            }
            transformRowsIntoColumns(basis, block, halfway);
            transformRowsIntoColumns(basis, halfway, block);
            for (int at = 0; at < block.length; at++) {
                values[start + at] = (short) Math.clamp((int) (block[at] + 128.5f), 0, 255);
            }
        }
    }

    /** After {@link #transform}: fills a row of the picture, which may be up to four times as wide as this plane's. */
    void readRow(int y, int mostAcross, int[] into) {
        int start = y / side * stride * side * side + y % side * side;
        for (int x = 0; x < into.length; x++) {
            int own = x * across / mostAcross;
            into[x] = values[start + own / side * side * side + own % side];
        }
    }

    private void transformRowsIntoColumns(float[] basis, float[] from, float[] to) {
        for (int row = 0; row < side; row++) {
            for (int position = 0; position < side; position++) {
                float sum = 0;
                for (int frequency = 0; frequency < side; frequency++) {
                    sum += from[row * side + frequency] * basis[position * side + frequency];
                }
                to[position * side + row] = sum;
            }
        }
    }

    private static int[] zigzag() {
        int[] order = new int[64];
        int next = 0;
        for (int diagonal = 0; diagonal < 15; diagonal++) {
            for (int step = Math.max(0, diagonal - 7); step <= Math.min(diagonal, 7); step++) {
                int row = diagonal % 2 == 1 ? step : diagonal - step;
                order[next++] = row * 8 + diagonal - row;
            }
        }
        return order;
    }
}
