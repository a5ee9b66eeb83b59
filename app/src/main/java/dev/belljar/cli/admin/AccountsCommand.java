package dev.belljar.cli.admin;

import dev.belljar.Belljar;
import dev.belljar.account.AccountInfo;
import dev.belljar.account.EgressList;
import dev.belljar.account.Limit;
import dev.belljar.cli.common.Columns;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.cli.common.ExistingDataCommand;
import dev.belljar.config.AccountOptions;
import dev.belljar.config.NetworkOptions;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "accounts",
        description = "Shows and sets each account's limits.",
        subcommands = {AccountsCommand.Ls.class, AccountsCommand.SetLimits.class})
public final class AccountsCommand {
    @Command(
            name = "ls",
            description = {
                "Lists the accounts, with their live keys, stored bytes and limits.",
                "A limit in parentheses is the default in this command's settings, which a server's flags may change."
            })
    static final class Ls extends ExistingDataCommand {
        @Option(names = "--json", description = "Prints JSON.")
        private boolean json;

        @Override
        public int run(Belljar belljar, Settings settings) {
            var accounts = belljar.accounts().list(Optional.empty(), Integer.MAX_VALUE);
            return json
                    ? Columns.printJson(Map.of(
                            "accounts",
                            accounts.stream().map(AccountInfo::toJson).toList()))
                    : show(accounts);
        }
    }

    @Command(
            name = "set",
            description = "Gives an account limits of its own. Running servers apply them to its next call.")
    static final class SetLimits extends EngineCommand {
        private static final String USE = "Write each limit as in `belljar accounts set NAME concurrency=2 rate=600"
                + " storage=1GiB`, and only once. Nothing was changed.";

        @Parameters(index = "0", paramLabel = "NAME", description = "The account. It is made if it is new.")
        private String account = "";

        @Parameters(
                index = "1..*",
                paramLabel = "LIMIT=VALUE",
                description =
                        "concurrency=N runs at one time, rate=N calls a minute, storage=SIZE or egress=HOSTS. The value"
                                + " default returns to the server's setting.")
        private List<String> limits = List.of();

        @Override
        public int run(Belljar belljar, Settings settings) {
            // These flags look as if they set a limit, but would only change this one command's settings.
            boolean mistaken = Stream.of(
                            Options.CONCURRENCY,
                            Options.QUOTA,
                            AccountOptions.CONCURRENCY,
                            AccountOptions.RATE,
                            NetworkOptions.EGRESS)
                    .anyMatch(this::isTyped);
            if (mistaken || limits.isEmpty()) {
                throw new BelljarException(ErrorCode.INVALID_ARGUMENT, USE);
            }
            var changes = new EnumMap<Limit, Optional<Long>>(Limit.class);
            var egress = Optional.<EgressList>empty();
            for (String given : limits) {
                String[] parts = given.split("=", 2);
                if (parts[0].equals(EgressList.NAME)) {
                    if (parts.length < 2 || egress.isPresent()) {
                        throw new BelljarException(ErrorCode.INVALID_ARGUMENT, USE);
                    }
                    egress = Optional.of(EgressList.parse(parts[1]));
                    continue;
                }
                var limit = Limit.named(parts[0]);
                if (parts.length < 2 || changes.containsKey(limit)) {
                    throw new BelljarException(ErrorCode.INVALID_ARGUMENT, USE);
                }
                changes.put(limit, limit.parse(parts[1]));
            }
            return show(List.of(belljar.accounts().set(account, changes, egress)));
        }
    }

    private static int show(List<AccountInfo> accounts) {
        return Columns.print(
                List.of("ACCOUNT", "KEYS", "STORED", "CONCURRENCY", "RATE", "STORAGE", "EGRESS"),
                accounts.stream()
                        .map(account -> List.of(
                                account.name(),
                                Integer.toString(account.keys()),
                                Long.toString(account.storedBytes()),
                                describe(account, Limit.CONCURRENCY),
                                describe(account, Limit.RATE),
                                describe(account, Limit.STORAGE),
                                account.egress().text().orElse("(default)")))
                        .toList());
    }

    private static String describe(AccountInfo account, Limit limit) {
        String value = Optional.ofNullable(account.limits().get(limit))
                .map(number -> switch (limit) {
                    case CONCURRENCY -> number.toString();
                    case RATE -> number + "/min";
                    case STORAGE -> new ByteSize(number).toString();
                })
                .orElse("no limit");
        return account.overrides().containsKey(limit) ? value : "(" + value + ")";
    }
}
