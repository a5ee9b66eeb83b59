package dev.belljar.config;

import dev.belljar.core.ByteSize;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The settings of the record of runs, of usage and of idempotency keys. */
public final class LedgerOptions {
    public static final Setting<Duration> RUN_RETENTION = Setting.retention(
                    "run-retention", "How long the record of a run is kept. Receipts and usage totals stay.")
            .orElse("30d");
    public static final Setting<ByteSize> RUN_RECORD_SIZE = Setting.size(
                    "run-record-size", "0", "1024TiB", "Size of one account's records of runs. The oldest are evicted.")
            .orElse("1GiB");
    public static final Setting<Boolean> RECORD_CONTENT = Setting.toggle(
                    "record-content", "Whether the record of a run has its code, output and warnings.")
            .orElse("on");
    public static final Setting<ByteSize> RECORDED_OUTPUT = Setting.size(
                    "recorded-output", "0", "16MiB", "How much of stdout, and of stderr, the record of a run has.")
            .orElse("256KiB");
    public static final Setting<BigDecimal> ATTESTED_PRICE = new Setting<>(
            "attested-price",
            "AMOUNT",
            Optional.empty(),
            "What usage reports charge for each attested run, such as 0.25. Default: no price.",
            LedgerOptions::price);
    public static final Setting<Duration> IDEMPOTENCY_RETENTION = Setting.retention(
                    "idempotency-retention", "How long an Idempotency-Key is remembered.")
            .orElse("24h");
    public static final Setting<Integer> IDEMPOTENCY_KEYS = Setting.count(
                    "idempotency-keys",
                    1,
                    Integer.MAX_VALUE,
                    "Idempotency keys that are remembered for one account. More are answered busy.")
            .orElse("1000000");
    public static final Setting<ByteSize> IDEMPOTENCY_SIZE = Setting.size(
                    "idempotency-size",
                    "1KiB",
                    "1024TiB",
                    "Size of the replies kept for one account's idempotency keys. The oldest are evicted.")
            .orElse("1GiB");

    static final List<Setting<?>> ALL = List.of(
            RUN_RETENTION,
            RUN_RECORD_SIZE,
            RECORD_CONTENT,
            RECORDED_OUTPUT,
            ATTESTED_PRICE,
            IDEMPOTENCY_RETENTION,
            IDEMPOTENCY_KEYS,
            IDEMPOTENCY_SIZE);

    private LedgerOptions() {}

    private static BigDecimal price(String text) {
        if (!text.strip().matches("\\d{1,9}(\\.\\d{1,6})?|\\.\\d{1,6}")) {
            throw new IllegalArgumentException(
                    "expected an amount such as 0.25, with no currency and up to six decimals");
        }
        return new BigDecimal(text.strip());
    }
}
