package dev.belljar.config;

import dev.belljar.core.ByteSize;
import java.util.List;

/** The settings of batches. */
public final class GradingOptions {
    public static final Setting<ByteSize> MAX_JOB_SIZE = Setting.size(
            "max-job-size",
            "1KiB",
            "256MiB",
            "Size of one line of a batch. Default: 32MiB, or 1/32 of the JVM's heap if less.");
    public static final Setting<ByteSize> MAX_BATCH_SIZE = Setting.size(
                    "max-batch-size", "1KiB", "1TiB", "Size of a batch that comes over HTTP or through a pipe.")
            .orElse("1GiB");

    static final List<Setting<?>> ALL = List.of(MAX_JOB_SIZE, MAX_BATCH_SIZE);

    private GradingOptions() {}
}
