package dev.belljar.picture;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** Reads the Huffman-coded blocks of one scan of a JPEG: annexes F and G of ITU-T T.81. */
final class JpegScan {
    /** A Huffman table: how many codes there are of each length from 1 to 16, and their symbols in order. */
    static final class Code {
        private final int[] counts = new int[16];
        private final byte[] symbols;

        Code(ByteBuffer definition) {
            Arrays.setAll(counts, _ -> definition.get() & 0xFF);
            symbols = new byte[Arrays.stream(counts).sum()];
            definition.get(symbols);
        }
    }

    /** A plane of this scan, with the codes for the average of its blocks and for their other frequencies. */
    record Part(JpegPlane plane, Code average, Code detail) {}

    /**
     * What this scan carries of each block: all of it, unless the file is progressive.
     *
     * @param refining whether it adds one bit to values that an earlier scan began
     * @param shift how many lower bits are left to later scans
     */
    record Band(int first, int last, boolean refining, int shift) {}

    private static final int FIRST_RESTART = 0xD0;
    private static final int LAST_RESTART = 0xD7;
    private static final int SIXTEEN_ZEROS = 15;

    private final Source source;
    private final List<Part> parts;
    private final Band band;
    private final int[] averages;
    private int bits;
    private int bitsLeft;
    private int emptyBlocks;

    JpegScan(Source source, List<Part> parts, Band band) {
        this.source = source;
        this.parts = parts;
        this.band = band;
        this.averages = new int[parts.size()];
    }

    /** A unit is one block if the scan has one plane, and else some blocks of each. */
    void read(int unitsAcross, int unitsDown, int restartInterval) throws IOException {
        for (int row = 0, unit = 0; row < unitsDown; row++) {
            source.checkDeadline();
            for (int column = 0; column < unitsAcross; column++, unit++) {
                if (restartInterval > 0 && unit > 0 && unit % restartInterval == 0) {
                    restart();
                }
                for (int index = 0; index < parts.size(); index++) {
                    var plane = parts.get(index).plane();
                    int across = parts.size() == 1 ? 1 : plane.across;
                    int down = parts.size() == 1 ? 1 : plane.down;
                    for (int at = 0; at < across * down; at++) {
                        readBlock(index, plane.block(column * across + at % across, row * down + at / across));
                    }
                }
            }
        }
    }

    static boolean isRestart(int marker) {
        return marker >= FIRST_RESTART && marker <= LAST_RESTART;
    }

    static int nextMarker(Source source) throws IOException {
        for (int previous = 0; ; ) {
            int next = source.readUnsignedByte();
            if (previous == 0xFF && next != 0xFF && next != 0) {
                return next;
            }
            previous = next;
        }
    }

    private void restart() throws IOException {
        if (!isRestart(nextMarker(source))) {
            throw new IOException("a restart marker is missing");
        }
        bitsLeft = 0;
        emptyBlocks = 0;
        Arrays.fill(averages, 0);
    }

    private void readBlock(int index, int block) throws IOException {
        var part = parts.get(index);
        if (band.first() == 0 && band.refining()) {
            part.plane().add(block, 0, bit() << band.shift());
        } else if (band.first() == 0) {
            averages[index] += signed(symbol(part.average()));
            part.plane().add(block, 0, averages[index] << band.shift());
        }
        if (band.last() > 0 && band.refining()) {
            refineDetail(part, block);
        } else if (band.last() > 0) {
            readDetail(part, block);
        }
    }

    private void readDetail(Part part, int block) throws IOException {
        for (int frequency = Math.max(1, band.first()); emptyBlocks == 0 && frequency <= band.last(); frequency++) {
            int symbol = symbol(part.detail());
            int zeros = symbol >> 4;
            int length = symbol & 0xF;
            frequency += zeros;
            if (length > 0) {
                part.plane().add(block, frequency, signed(length) << band.shift());
            } else if (zeros != SIXTEEN_ZEROS) {
                emptyBlocks = (1 << zeros) + unsigned(zeros);
            }
        }
        emptyBlocks = Math.max(0, emptyBlocks - 1);
    }

    private void refineDetail(Part part, int block) throws IOException {
        int frequency = band.first();
        while (emptyBlocks == 0 && frequency <= band.last()) {
            int symbol = symbol(part.detail());
            int zeros = symbol >> 4;
            int value = signed(symbol & 0xF) << band.shift();
            if (value == 0 && zeros != SIXTEEN_ZEROS) {
                emptyBlocks = (1 << zeros) + unsigned(zeros);
            } else {
                frequency = refinePast(part.plane(), block, frequency, zeros);
                if (value != 0) {
                    part.plane().add(block, frequency, value);
                }
                frequency++;
            }
        }
        if (emptyBlocks > 0) {
            refinePast(part.plane(), block, frequency, Integer.MAX_VALUE);
            emptyBlocks--;
        }
    }

    /** Passes so many zeros, reading a bit for each other value on the way. Returns the frequency of the next zero. */
    private int refinePast(JpegPlane plane, int block, int from, int zeros) throws IOException {
        int frequency = from;
        for (int left = zeros; frequency <= band.last(); frequency++) {
            if (plane.isNonZero(block, frequency)) {
                plane.grow(block, frequency, bit() << band.shift());
            } else if (left-- == 0) {
                break;
            }
        }
        return frequency;
    }

    private int symbol(Code code) throws IOException {
        int offset = 0;
        int passed = 0;
        for (int count : code.counts) {
            offset = offset << 1 | bit();
            if (offset < count) {
                return code.symbols[passed + offset] & 0xFF;
            }
            offset -= count;
            passed += count;
        }
        throw new IOException("it has an unknown code");
    }

    private int signed(int length) throws IOException {
        int value = unsigned(length);
        return length == 0 || value >> (length - 1) != 0 ? value : value + 1 - (1 << length);
    }

    private int unsigned(int length) throws IOException {
        int value = 0;
        for (int count = 0; count < length; count++) {
            value = value << 1 | bit();
        }
        return value;
    }

    private int bit() throws IOException {
        if (bitsLeft == 0) {
            loadByte();
        }
        return bits >> --bitsLeft & 1;
    }

    private void loadByte() throws IOException {
        bits = source.readUnsignedByte();
        bitsLeft = Byte.SIZE;
        if (bits == 0xFF && source.readUnsignedByte() != 0) {
            throw new IOException("a scan ends early");
        }
    }
}
