package dev.belljar.grading;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Optional;
import java.util.regex.Pattern;

/** How far a number may be from the expected one: by this much, or by this part of the expected one if that is more. */
public record Tolerance(BigDecimal amount) {
    /** The bounds keep one comparison cheap. Any other token is a word, which must be the same. */
    private static final Pattern NUMBER =
            Pattern.compile("[-+]?+(?:\\d{1,1000}+(?:\\.\\d{0,1000}+)?+|\\.\\d{1,1000}+)(?:[eE][-+]?+\\d{1,8}+)?+");

    /** As C, Python and JavaScript print them. */
    private static final Pattern NOT_FINITE = Pattern.compile("(?i)[-+]?nan|([-+]?)inf(?:inity)?");

    /** Only a difference is rounded, so that none is lost between huge numbers, and 1e99999999 - 1 takes no time. */
    private static final MathContext DIFFERENCE = new MathContext(60);

    boolean allows(String expected, String actual) {
        if (expected.equals(actual)) {
            return true;
        }
        if (!NUMBER.matcher(expected).matches() || !NUMBER.matcher(actual).matches()) {
            return notFinite(expected).isPresent() && notFinite(expected).equals(notFinite(actual));
        }
        var wanted = new BigDecimal(expected);
        var allowed = amount.multiply(wanted.abs().max(BigDecimal.ONE));
        return new BigDecimal(actual).subtract(wanted, DIFFERENCE).abs().compareTo(allowed) <= 0;
    }

    private static Optional<Double> notFinite(String token) {
        var match = NOT_FINITE.matcher(token);
        if (!match.matches()) {
            return Optional.empty();
        }
        return Optional.of(match.group(1) == null ? Double.NaN : Double.parseDouble(match.group(1) + "Infinity"));
    }
}
