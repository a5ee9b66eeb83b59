package dev.belljar.upkeep;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.belljar.config.Settings;
import dev.belljar.config.StorageOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;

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

    /** Else a backup of the data directory alone would pass for one of the state. */
    static void requireLocal(Settings settings) {
        if (settings.find(StorageOptions.DATABASE).isPresent()
                || settings.find(StorageOptions.BLOBS).isPresent()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "Backups are of a data directory, and with --database or --blobs the state is elsewhere."
                            + " docs/cluster.md says how to save and restore that. Nothing was changed.");
        }
    }
}
