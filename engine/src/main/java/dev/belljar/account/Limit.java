package dev.belljar.account;

import dev.belljar.config.AccountOptions;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** A limit that an account can have a value of its own for. Its name is also its column in {@code accounts}. */
public enum Limit {
    /** Runs at one time. */
    CONCURRENCY,

    /** Calls in a minute. */
    RATE,

    /** Bytes of distinct content. */
    STORAGE;

    /** Stands for no value of the account's own. */
    public static final String DEFAULT = "default";

    public static Limit named(String name) {
        return Arrays.stream(values())
                .filter(limit -> limit.wireName().equals(name))
                .findFirst()
                .orElseThrow(() -> new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        "There is no limit " + Text.quote(name)
                                + ". The limits are: concurrency, rate, storage, egress."));
    }

    public String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Reads a value as its setting would. Empty for {@link #DEFAULT}. */
    public Optional<Long> parse(String value) {
        if (value.equals(DEFAULT)) {
            return Optional.empty();
        }
        try {
            return Optional.of(
                    switch (this) {
                        case CONCURRENCY ->
                            AccountOptions.CONCURRENCY.parser().apply(value).longValue();
                        case RATE -> AccountOptions.RATE.parser().apply(value).longValue();
                        case STORAGE -> Options.QUOTA.parser().apply(value).bytes();
                    });
        } catch (IllegalArgumentException e) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    wireName() + " cannot be " + Text.quote(value) + ": " + e.getMessage() + ", or " + DEFAULT + ".",
                    e);
        }
    }

    Optional<Long> in(Settings settings) {
        return switch (this) {
            case CONCURRENCY -> settings.find(AccountOptions.CONCURRENCY).map(Integer::longValue);
            case RATE -> settings.find(AccountOptions.RATE).map(Integer::longValue);
            case STORAGE -> settings.find(Options.QUOTA).map(ByteSize::bytes);
        };
    }
}
