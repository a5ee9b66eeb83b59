package dev.belljar.record;

import dev.belljar.core.Doc;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What accounts used in a period. */
public record UsageReport(
        @Doc("The first day counted, in UTC; null for no bound.") @Nullable
        String since,

        @Doc("The last day counted, in UTC; null for no bound.") @Nullable
        String until,

        @Doc("The price of an attested run; null if the operator set none.") @Nullable
        BigDecimal attestedPrice,

        @Doc("Each account that ran anything, by name.") List<Line> accounts) {
    /** One account's totals. */
    public record Line(
            @Doc("Its name.") String account,

            @Doc("Runs that had a result, calls to sessions among them.")
            long runs,

            @Doc("Their CPU time, where the back end measured it.")
            long cpuMs,

            @Doc("The runs that have a receipt.") long attestedRuns,

            @Doc("attested_runs times the price; null if there is none.") @Nullable
            BigDecimal amount) {}
}
