package dev.belljar.cli.files;

import dev.belljar.Belljar;
import dev.belljar.cli.common.Age;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.cli.common.FindingsPrinter;
import dev.belljar.cli.common.ProjectChoice;
import dev.belljar.cli.common.Terminal;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.workspace.versions.PruneResult;
import dev.belljar.workspace.versions.Retention;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "prune",
        description = {
            "Removes old versions for good, and frees their space. A current version is never removed.",
            "With neither --keep nor --older-than, it removes those that were replaced more than 30 days ago."
        })
final class PruneCommand extends EngineCommand {
    private static final Duration USUAL_AGE = Duration.ofDays(30);

    @Mixin
    private final ProjectChoice choice = new ProjectChoice();

    @Option(names = "--keep", paramLabel = "N", description = "Spare each file's newest N versions.")
    private @Nullable Integer keep;

    @Option(
            names = "--older-than",
            paramLabel = "AGE",
            description = "Spare versions that were current within this time, such as 12h, 7d or 4w.")
    private @Nullable String olderThan;

    @Option(
            names = "--keep-runs",
            paramLabel = "N",
            description =
                    "Of the runs that have no version left, list only those among a project's newest N. Default: 1000.")
    private int keepRuns = Retention.USUAL_RUNS;

    @Option(names = "--dry-run", description = "Only say what would go.")
    private boolean dryRun;

    @Option(names = "--all", description = "Every project in place of one: of every account, or of --account.")
    private boolean all;

    @Override
    public int run(Belljar belljar, Settings settings) {
        if (all && (choice.isNamed() || isTyped(Options.PROJECT))) {
            throw Diagnostics.invalid("--all takes every project. Leave it out, or the flags that name one.");
        }
        var retention = retention();
        var projects = belljar.projects();
        var account = choice.account();
        if (!all) {
            report(
                    choice.open(belljar, settings, this).prune(retention),
                    "the project " + Terminal.name(choice.name()));
        } else if (account.isPresent()) {
            report(projects.prune(account.get(), retention), "all projects of " + account.get());
        } else {
            report(projects.prune(retention), "all projects");
        }
        return 0;
    }

    private void report(PruneResult pruned, String scope) {
        System.out.printf(
                "%s %s and %d bytes from %s%s.%n",
                dryRun ? "Would remove" : "Removed",
                FindingsPrinter.count(pruned.versions(), "old version"),
                pruned.content().bytes(),
                scope,
                pruned.runs() == 0
                        ? ""
                        : ", and " + FindingsPrinter.count(pruned.runs(), "run") + " that no version is left of");
        if (pruned.unnamed().blobs() > 0) {
            System.out.printf(
                    "That includes %s of %d bytes that no version of any project had, as refused writes and other"
                            + " copies of the database leave.%n",
                    FindingsPrinter.count(pruned.unnamed().blobs(), "blob"),
                    pruned.unnamed().bytes());
        }
    }

    Retention retention() {
        if (keep != null && keep < 1) {
            throw Diagnostics.invalid("--keep must be 1 or more: the current version always stays.");
        }
        if (keepRuns < 0) {
            throw Diagnostics.invalid("--keep-runs must be 0 or more.");
        }
        var age = olderThan != null ? Age.parse(olderThan) : keep != null ? Duration.ZERO : USUAL_AGE;
        return new Retention(Objects.requireNonNullElse(keep, 1), age, keepRuns, dryRun);
    }
}
