package dev.belljar.upkeep;

import static java.nio.charset.StandardCharsets.US_ASCII;

/**
 * The form of a backup: a tar archive of regular files. {@link #HEADER} comes first and {@link #SUMS} last, and those
 * between have the names that they have in a data directory. docs/backup.md specifies it.
 */
final class Archive {
    static final int FORMAT = 1;
    static final int BLOCK = 512;

    /** In bytes, for the header and the key. */
    static final int MOST_SMALL_FILE = 64 << 10;

    static final String HEADER = "belljar-backup.json";
    static final String SUMS = "SHA256SUMS";

    /**
     * What a backup says of itself.
     *
     * @param databaseFormat 0 if the database could not be read
     */
    record Header(int format, int databaseFormat, String belljarVersion, String createdAt) {}

    private Archive() {}

    /** As sha256sum writes it. */
    static byte[] sumLine(String sha256, String name) {
        return (sha256 + "  " + name + "\n").getBytes(US_ASCII);
    }

    static int padding(long size) {
        return Math.floorMod(-size, BLOCK);
    }
}
