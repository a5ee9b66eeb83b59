package dev.belljar.cli;

import dev.belljar.Belljar;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.project.Retention;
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

    @Option(names = "--dry-run", description = "Only say what would go.")
    private boolean dryRun;

    @Option(names = "--all", description = "Every project of every account, in place of one.")
    private boolean all;

    @Override
    int run(Belljar belljar, Settings settings) {
        if (all && (choice.isNamed() || isTyped(Options.PROJECT))) {
            throw ProjectCommand.invalid("--all takes every project. Leave it out, or the flags that name one.");
        }
        var pruned = all
                ? belljar.projects().prune(retention())
                : choice.open(belljar, settings, this).prune(retention());
        System.out.printf(
                "%s %d old %s and %d bytes from %s.%n",
                dryRun ? "Would remove" : "Removed",
                pruned.versions(),
                pruned.versions() == 1 ? "version" : "versions",
                pruned.bytes(),
                all ? "all projects" : "the project " + Terminal.name(choice.name()));
        return 0;
    }

    Retention retention() {
        if (keep != null && keep < 1) {
            throw ProjectCommand.invalid("--keep must be 1 or more: the current version always stays.");
        }
        var age = olderThan != null ? Age.parse(olderThan) : keep != null ? Duration.ZERO : USUAL_AGE;
        return new Retention(Objects.requireNonNullElse(keep, 1), age, dryRun);
    }
}
