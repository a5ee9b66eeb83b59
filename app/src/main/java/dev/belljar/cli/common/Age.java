package dev.belljar.cli.common;

import dev.belljar.core.Text;
import java.time.Duration;
import java.util.regex.Pattern;

/** The value of {@code --older-than}. */
public final class Age {
    private static final Pattern FORM = Pattern.compile("(\\d{1,5}) *([smhdw])|0");

    private Age() {}

    /** A bare number is refused: read as seconds, one meant as days would remove nearly everything. */
    public static Duration parse(String text) {
        var parts = FORM.matcher(text.strip());
        if (!parts.matches()) {
            throw Diagnostics.invalid("--older-than cannot be " + Text.quote(text)
                    + ": expected a time such as 90s, 30m, 12h, 7d or 4w.");
        }
        if (parts.group(1) == null) {
            return Duration.ZERO;
        }
        long count = Long.parseLong(parts.group(1));
        return switch (parts.group(2)) {
            case "s" -> Duration.ofSeconds(count);
            case "m" -> Duration.ofMinutes(count);
            case "h" -> Duration.ofHours(count);
            case "d" -> Duration.ofDays(count);
            default -> Duration.ofDays(7 * count);
        };
    }
}
