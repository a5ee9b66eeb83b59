package dev.belljar.record;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jdbi.v3.core.Handle;

/** Each account's totals for each day, within a transaction. Neither retention nor erasure lowers them. */
record UsageTable(Handle handle) {
    private record Day(String account, long number) {}

    void add(List<RunEntry> entries) {
        entries.stream()
                .collect(Collectors.groupingBy(
                        entry -> new Day(
                                entry.summary().account(),
                                LocalDate.ofInstant(entry.endedAt(), ZoneOffset.UTC)
                                        .toEpochDay()),
                        Collectors.mapping(RunEntry::summary, Collectors.toList())))
                .forEach((day, runs) -> handle.execute(
                        """
                        INSERT INTO usage_days (account, day, runs, cpu_ms, attested) VALUES (?, ?, ?, ?, ?)
                        ON CONFLICT (account, day) DO UPDATE SET runs = usage_days.runs + excluded.runs,
                        cpu_ms = usage_days.cpu_ms + excluded.cpu_ms, attested = usage_days.attested + excluded.attested""",
                        day.account(),
                        day.number(),
                        runs.size(),
                        runs.stream()
                                .mapToLong(run -> Objects.requireNonNullElse(run.cpuMs(), 0L))
                                .sum(),
                        runs.stream().filter(RunSummary::attested).count()));
    }

    UsageReport report(Optional<String> account, Period period, Optional<BigDecimal> price) {
        var filter = new RunFilter(account, Optional.empty(), Optional.empty());
        var lines = handle.select(
                        "SELECT account, SUM(runs), SUM(cpu_ms), SUM(attested) FROM usage_days WHERE "
                                + filter.condition() + " AND day BETWEEN ? AND ? GROUP BY account ORDER BY account",
                        filter.values(
                                period.since().orElse(LocalDate.MIN).toEpochDay(),
                                period.until().orElse(LocalDate.MAX).toEpochDay()))
                .map((row, _) -> line(row.getString(1), row.getLong(2), row.getLong(3), row.getLong(4), price))
                .list();
        return new UsageReport(
                period.since().map(LocalDate::toString).orElse(null),
                period.until().map(LocalDate::toString).orElse(null),
                price.orElse(null),
                lines);
    }

    private static UsageReport.Line line(
            String account, long runs, long cpu, long attested, Optional<BigDecimal> price) {
        return new UsageReport.Line(
                account,
                runs,
                cpu,
                attested,
                price.map(each -> each.multiply(BigDecimal.valueOf(attested))).orElse(null));
    }
}
