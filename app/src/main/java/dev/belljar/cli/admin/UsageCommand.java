package dev.belljar.cli.admin;

import dev.belljar.Belljar;
import dev.belljar.account.Names;
import dev.belljar.cli.common.Columns;
import dev.belljar.cli.common.ExistingDataCommand;
import dev.belljar.config.Settings;
import dev.belljar.record.Period;
import dev.belljar.record.UsageReport;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "usage",
        description = {
            "Totals runs, CPU time and attested runs for each account.",
            "With --attested-price, it also gives the amount for the attested runs. Belljar takes no payments."
        })
public final class UsageCommand extends ExistingDataCommand {
    @Option(names = "--account", paramLabel = "NAME", description = "Only this account.")
    private @Nullable String account;

    @Option(
            names = "--since",
            paramLabel = "DAY",
            description = "The first day or month, in UTC: 2030-01-31 or 2030-01.")
    private @Nullable String since;

    @Option(names = "--until", paramLabel = "DAY", description = "The last day or month, which is counted too.")
    private @Nullable String until;

    @Option(names = "--json", description = "Prints JSON.")
    private boolean json;

    @Override
    public int run(Belljar belljar, Settings settings) {
        var report = belljar.runs()
                .usage(
                        Optional.ofNullable(account).map(Names::account),
                        Period.parse(Optional.ofNullable(since), Optional.ofNullable(until)));
        if (json) {
            return Columns.printJson(report);
        }
        return Columns.print(
                List.of("ACCOUNT", "RUNS", "CPU SECONDS", "ATTESTED", "AMOUNT"),
                report.accounts().stream().map(UsageCommand::row).toList());
    }

    private static List<String> row(UsageReport.Line line) {
        return List.of(
                line.account(),
                Long.toString(line.runs()),
                BigDecimal.valueOf(line.cpuMs(), 3).toPlainString(),
                Long.toString(line.attestedRuns()),
                Optional.ofNullable(line.amount())
                        .map(BigDecimal::toPlainString)
                        .orElse("-"));
    }
}
