package dev.belljar.http;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import io.javalin.http.Context;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** A request's query. A name that the route does not take is refused, since a mistyped filter would match too much. */
final class QueryValues {
    private final Context context;

    QueryValues(Context context, String... names) {
        this.context = context;
        context.queryParamMap().forEach((name, values) -> {
            if (!List.of(names).contains(name) || values.size() != 1) {
                throw new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        "The query cannot have " + Text.quote(name) + " so. It takes " + String.join(", ", names)
                                + ", once each.");
            }
        });
    }

    /** An empty value is an absent one. */
    Optional<String> text(String name) {
        return Optional.ofNullable(context.queryParam(name)).filter(value -> !value.isEmpty());
    }

    /** False unless it is named. A bare name is true. */
    boolean flag(String name) {
        String text = Optional.ofNullable(context.queryParam(name)).orElse("false");
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "", "true", "1" -> true;
            case "false", "0" -> false;
            default ->
                throw new BelljarException(
                        ErrorCode.INVALID_ARGUMENT, name + " cannot be " + Text.quote(text) + ". Give true or false.");
        };
    }

    Optional<Long> number(String name, long least, long most) {
        return text(name).map(text -> {
            long number = text.matches("[0-9]{1,18}") ? Long.parseLong(text) : -1;
            if (number < least || number > most) {
                throw new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        name + " cannot be " + Text.quote(text) + ". Give a whole number from " + least + " to " + most
                                + ".");
            }
            return number;
        });
    }
}
