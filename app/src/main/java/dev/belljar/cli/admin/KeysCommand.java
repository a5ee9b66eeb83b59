package dev.belljar.cli.admin;

import dev.belljar.Belljar;
import dev.belljar.account.KeyInfo;
import dev.belljar.account.Scope;
import dev.belljar.cli.common.Columns;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.cli.common.ExistingDataCommand;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "keys",
        description = "Manages the HTTP server's keys.",
        subcommands = {KeysCommand.Create.class, KeysCommand.Ls.class, KeysCommand.Revoke.class})
public final class KeysCommand {
    @Command(name = "create", description = "Prints a new key. Only its hash is kept, so it cannot be shown again.")
    static final class Create extends EngineCommand {
        @Option(
                names = "--account",
                paramLabel = "NAME",
                description = "The account that the key acts as. It is made if it is new. The scopes admin and metrics"
                        + " need none.")
        private @Nullable String account;

        @Option(
                names = "--scope",
                paramLabel = "tools|approve|admin|metrics",
                description = "tools (the default) calls tools. approve answers the account's approvals. admin manages"
                        + " all accounts and keys. metrics reads /metrics.")
        private String scope = Scope.TOOLS.wireName();

        @Option(names = "--label", paramLabel = "TEXT", description = "What the key is for, shown by `keys ls`.")
        private String label = "";

        @Option(names = "--json", description = "Prints the key with its id and the rest, as JSON.")
        private boolean json;

        @Override
        public int run(Belljar belljar, Settings settings) {
            var issued = belljar.keys().issue(Optional.ofNullable(account), Scope.named(scope), label);
            System.out.println(json ? issued.toJson() : issued.key());
            if (System.out.checkError()) {
                belljar.keys().revoke(issued.info().id());
                throw new BelljarException(ErrorCode.INTERNAL, "The key could not be written to stdout. Make another.");
            }
            return 0;
        }
    }

    @Command(name = "ls", description = "Lists the keys, revoked ones too. It shows no secret.")
    static final class Ls extends ExistingDataCommand {
        @Option(names = "--account", paramLabel = "NAME", description = "Only this account's.")
        private @Nullable String account;

        @Option(names = "--json", description = "Prints JSON.")
        private boolean json;

        @Override
        public int run(Belljar belljar, Settings settings) {
            var keys = belljar.keys().list(Optional.ofNullable(account), Optional.empty(), Integer.MAX_VALUE);
            if (json) {
                return Columns.printJson(
                        Map.of("keys", keys.stream().map(KeyInfo::toJson).toList()));
            }
            return Columns.print(
                    List.of("ID", "ACCOUNT", "SCOPE", "CREATED", "REVOKED", "LABEL"),
                    keys.stream()
                            .map(key -> List.of(
                                    key.id(),
                                    key.account(),
                                    key.scope().wireName(),
                                    time(key.createdAt()),
                                    key.revokedAt().map(KeysCommand::time).orElse("-"),
                                    key.label()))
                            .toList());
        }
    }

    @Command(
            name = "revoke",
            description = "Ends a key for good, on every server with this --data, and cancels its calls.")
    static final class Revoke extends ExistingDataCommand {
        @Parameters(paramLabel = "ID", description = "As in `keys ls`. The key itself will do too.")
        private String id = "";

        @Override
        public int run(Belljar belljar, Settings settings) {
            var key = belljar.keys().revoke(id.strip());
            System.out.println("Revoked " + key.id() + " of the account " + key.account() + ".");
            return 0;
        }
    }

    private static String time(Instant time) {
        return time.truncatedTo(ChronoUnit.SECONDS).toString();
    }
}
