package dev.belljar.config;

import dev.belljar.core.ByteSize;
import java.nio.file.Path;
import java.util.List;

/** The settings of receipts. */
public final class ReceiptOptions {
    public static final Setting<Path> SIGNING_KEY = Setting.path(
            "signing-key",
            "FILE",
            "The Ed25519 key that signs receipts, as PKCS#8 PEM. Default: one that Belljar makes in the data directory.");
    public static final Setting<ByteSize> RECEIPT_QUOTA = Setting.size(
                    "receipt-quota", "0", "1024TiB", "Size of all of one account's receipts, which are kept for ever.")
            .orElse("1GiB");
    public static final Setting<ByteSize> MAX_RECEIPT_SIZE = Setting.size(
            "max-receipt-size",
            "4KiB",
            "64MiB",
            "Size of one receipt's payload. Default: an eighth of the JVM's heap, and at most 64MiB.");

    static final List<Setting<?>> ALL = List.of(SIGNING_KEY, RECEIPT_QUOTA, MAX_RECEIPT_SIZE);

    private ReceiptOptions() {}
}
