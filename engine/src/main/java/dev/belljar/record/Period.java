package dev.belljar.record;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.format.DateTimeParseException;
import java.util.Optional;
import java.util.function.Function;

/** Days in UTC, with both ends counted. An absent end is no bound. */
public record Period(Optional<LocalDate> since, Optional<LocalDate> until) {
    public static final Period ALWAYS = new Period(Optional.empty(), Optional.empty());

    /** Each is a day or a whole month. */
    public static Period parse(Optional<String> since, Optional<String> until) {
        var period = new Period(
                since.map(text -> day("since", text, month -> month.atDay(1))),
                until.map(text -> day("until", text, YearMonth::atEndOfMonth)));
        if (period.since().orElse(LocalDate.MIN).isAfter(period.until().orElse(LocalDate.MAX))) {
            throw new BelljarException(ErrorCode.INVALID_ARGUMENT, "since is later than until.");
        }
        return period;
    }

    private static LocalDate day(String name, String text, Function<YearMonth, LocalDate> ofMonth) {
        try {
            return text.length() <= "2030-01".length() ? ofMonth.apply(YearMonth.parse(text)) : LocalDate.parse(text);
        } catch (DateTimeParseException e) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    name + " cannot be " + Text.quote(text)
                            + ": expected a day such as 2030-01-31, or a month such as 2030-01.",
                    e);
        }
    }
}
