package dev.belljar.cli;

import dev.belljar.Belljar;
import dev.belljar.account.Scope;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "keys", description = "Manages the HTTP server's keys.", subcommands = KeysCommand.Create.class)
final class KeysCommand {
    @Command(name = "create", description = "Prints a new key. Only its hash is kept, so it cannot be shown again.")
    static final class Create extends EngineCommand {
        @Option(
                names = "--account",
                required = true,
                paramLabel = "NAME",
                description = "The account that the key acts as. It is made if it is new.")
        private String account = "";

        @Option(
                names = "--scope",
                paramLabel = "SCOPE",
                description =
                        "tools (the default) calls tools. approve only lists and answers the account's approvals.")
        private String scope = Scope.TOOLS.wireName();

        @Override
        int run(Belljar belljar, Settings settings) {
            System.out.println(belljar.keys().create(account, Scope.named(scope)));
            if (System.out.checkError()) {
                throw new BelljarException(ErrorCode.INTERNAL, "The key could not be written to stdout. Make another.");
            }
            return 0;
        }
    }
}
