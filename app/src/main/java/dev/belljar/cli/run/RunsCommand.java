package dev.belljar.cli.run;

import dev.belljar.Belljar;
import dev.belljar.account.Names;
import dev.belljar.cli.common.Age;
import dev.belljar.cli.common.Columns;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.cli.common.ExistingDataCommand;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.record.RunFilter;
import dev.belljar.record.RunSummary;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.workspace.Projects;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "runs",
        description = "Shows the record of runs: of every account, unless a flag names one.",
        subcommands = {RunsCommand.Ls.class, RunsCommand.Show.class, RunsCommand.Prune.class})
public final class RunsCommand {
    /** The flags that say whose runs are meant. */
    static final class Whose {
        @Option(names = "--account", paramLabel = "NAME", description = "Only this account's, with those of its users.")
        private @Nullable String account;

        @Option(names = "--user", paramLabel = "ID", description = "Only those for this Belljar-User of that account.")
        private @Nullable String user;

        @Option(
                names = {"-p", "--project-name"},
                paramLabel = "NAME",
                description = "Only those on this project of that account or user. Default account: local.")
        private @Nullable String project;

        RunFilter filter(Belljar belljar, EngineCommand command) {
            if (user != null && account == null) {
                throw Diagnostics.invalid("--user needs --account.");
            }
            var filter = new RunFilter(
                    Optional.ofNullable(account).map(Names::account),
                    Optional.ofNullable(user).map(Names::user),
                    Optional.empty());
            if (project == null && !command.isTyped(Options.PROJECT)) {
                return filter;
            }
            var owner = new Caller(filter.account().orElse(Caller.LOCAL.account()), filter.user());
            return filter.on(belljar.projects().open(owner, Objects.requireNonNullElse(project, Projects.DEFAULT)));
        }
    }

    @Command(name = "ls", description = "Lists runs, newest first.")
    static final class Ls extends ExistingDataCommand {
        @Mixin
        private final Whose whose = new Whose();

        @Option(
                names = {"-n", "--limit"},
                paramLabel = "N",
                description = "How many, up to 1,000. Default: 50.")
        private int limit = 50;

        @Option(names = "--cursor", paramLabel = "CURSOR", description = "Go on where an earlier listing ended.")
        private @Nullable String cursor;

        @Option(names = "--json", description = "Prints JSON.")
        private boolean json;

        @Override
        public int run(Belljar belljar, Settings settings) {
            var page = belljar.runs().list(whose.filter(belljar, this), Optional.ofNullable(cursor), limit);
            if (json) {
                return Columns.printJson(Json.object()
                        .putPOJO("runs", page.items())
                        .put("next_cursor", page.next().orElse(null)));
            }
            int code = Columns.print(
                    List.of(
                            "RUN",
                            "ENDED",
                            "ACCOUNT",
                            "USER",
                            "TOOL",
                            "LANGUAGE",
                            "PROJECT",
                            "EXIT",
                            "MS",
                            "FILES",
                            "RECEIPT"),
                    page.items().stream().map(Ls::row).toList());
            page.next().ifPresent(next -> Diagnostics.say("There are older runs: --cursor " + next));
            return code;
        }

        private static List<String> row(RunSummary run) {
            return List.of(
                    run.runId(),
                    Instant.parse(run.createdAt())
                            .truncatedTo(ChronoUnit.SECONDS)
                            .toString(),
                    run.account(),
                    Objects.toString(run.user(), "-"),
                    run.tool(),
                    run.language(),
                    Objects.toString(run.project(), "-"),
                    run.endedBy().equals(EndedBy.EXIT.wireName()) ? Integer.toString(run.exitCode()) : run.endedBy(),
                    Long.toString(run.durationMs()),
                    Integer.toString(run.changed()),
                    run.attested() ? "yes" : "-");
        }
    }

    @Command(name = "show", description = "Shows one run with its code, output and changed files.")
    static final class Show extends ExistingDataCommand {
        @Parameters(paramLabel = "RUN_ID", description = "From a result, or from `belljar runs ls`.")
        private String id = "";

        @Mixin
        private final Whose whose = new Whose();

        @Option(names = "--json", description = "Prints JSON, with the receipt. `belljar verify` takes it.")
        private boolean json;

        @Override
        public int run(Belljar belljar, Settings settings) {
            var run = belljar.runs().show(whose.filter(belljar, this), id);
            if (json) {
                return Columns.printJson(run);
            }
            System.out.print(RunText.of(run));
            return System.out.checkError() ? Diagnostics.BROKEN_PIPE : 0;
        }
    }

    @Command(
            name = "prune",
            description = "Removes records of runs for good. Receipts, usage, files and their undo stay.")
    static final class Prune extends ExistingDataCommand {
        @Mixin
        private final Whose whose = new Whose();

        @Option(
                names = "--older-than",
                required = true,
                paramLabel = "AGE",
                description = "Such as 12h, 7d or 4w; 0 for all.")
        private String olderThan = "";

        @Override
        public int run(Belljar belljar, Settings settings) {
            long removed = belljar.runs().prune(whose.filter(belljar, this), Age.parse(olderThan));
            System.out.println(
                    "Removed the " + (removed == 1 ? "record of 1 run." : "records of " + removed + " runs."));
            return 0;
        }
    }
}
