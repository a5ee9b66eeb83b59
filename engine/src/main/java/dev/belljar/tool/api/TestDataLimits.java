package dev.belljar.tool.api;

import dev.belljar.config.Options;
import dev.belljar.config.Setting;
import dev.belljar.config.Settings;
import dev.belljar.core.ByteSize;

/**
 * How large a test's input and output may be, in a batch and at /run_code. The defaults of a call's suit a model's
 * context, and contest tests are larger. A limit that the operator has set holds here too.
 */
public record TestDataLimits(ByteSize stdin, ByteSize output) {
    private static final long USUAL_MEBIBYTES = 16;

    /** A run holds its input and two outputs, each several times over. */
    private static final long COPIES = 16;

    private static final int LEAST_RUNS = 4;

    public static TestDataLimits of(Settings settings, int concurrency) {
        long fitting = Runtime.getRuntime().maxMemory() / COPIES / Math.max(LEAST_RUNS, concurrency);
        var usual = ByteSize.mebibytes(Math.clamp(Math.ceilDiv(fitting, 1 << 20), 1, USUAL_MEBIBYTES));
        return new TestDataLimits(
                given(settings, Options.MAX_STDIN, usual), given(settings, Options.MAX_OUTPUT, usual));
    }

    private static ByteSize given(Settings settings, Setting<ByteSize> setting, ByteSize usual) {
        return settings.isSet(setting) ? settings.get(setting) : usual;
    }
}
