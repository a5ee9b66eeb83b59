package dev.belljar.account;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.HostPattern;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An account's own hosts, in place of the setting's. Empty leaves it to the setting. */
public record EgressList(Optional<List<HostPattern>> hosts) {
    public static final String NAME = "egress";

    /** Reads a value as the setting would, or {@link Limit#DEFAULT}. */
    public static EgressList parse(String value) {
        return value.equals(Limit.DEFAULT) ? ofStored(null) : refusing(() -> HostPattern.parseAll(value));
    }

    public static EgressList of(List<String> entries) {
        return refusing(() -> HostPattern.parseAll(entries));
    }

    static EgressList ofStored(@Nullable String text) {
        return new EgressList(Optional.ofNullable(text).map(HostPattern::parseAll));
    }

    /** As {@link #parse} reads it. */
    public Optional<String> text() {
        return hosts.map(list -> list.isEmpty()
                ? HostPattern.NONE
                : list.stream().map(HostPattern::toString).collect(Collectors.joining(",")));
    }

    private static EgressList refusing(Supplier<List<HostPattern>> parser) {
        try {
            return new EgressList(Optional.of(parser.get()));
        } catch (IllegalArgumentException e) {
            throw new BelljarException(ErrorCode.INVALID_ARGUMENT, NAME + " is not valid: " + e.getMessage() + ".", e);
        }
    }
}
