package dev.belljar.core;

import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** An amount of memory, storage or text. Every unit is binary: "1M", "1MB" and "1 MiB" are the same. */
public record ByteSize(long bytes) {
    private static final Pattern FORM = Pattern.compile("(\\d+(?:\\.\\d+)?) *(?:([kmgt])i?)?b?");
    private static final List<String> UNITS = List.of("bytes", "KiB", "MiB", "GiB", "TiB");

    public ByteSize {
        if (bytes < 0) {
            throw new IllegalArgumentException("a size cannot be negative");
        }
    }

    public static ByteSize kibibytes(long count) {
        return new ByteSize(count << 10);
    }

    public static ByteSize mebibytes(long count) {
        return new ByteSize(count << 20);
    }

    public static ByteSize parse(String text) {
        var parts = FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (parts.matches()) {
            int power = parts.group(2) == null ? 0 : "kmgt".indexOf(parts.group(2)) + 1;
            var bytes = new BigDecimal(parts.group(1)).multiply(BigDecimal.valueOf(1L << (10 * power)));
            if (bytes.toBigInteger().bitLength() < Long.SIZE - 1) {
                return new ByteSize(bytes.longValue());
            }
        }
        throw new IllegalArgumentException("expected a size such as 512MiB or 2GiB");
    }

    /** The exact size in the largest unit that divides it. */
    @Override
    public String toString() {
        int power = bytes == 0 ? 0 : Math.min(Long.numberOfTrailingZeros(bytes) / 10, UNITS.size() - 1);
        return (bytes >> (10 * power)) + " " + UNITS.get(power);
    }
}
