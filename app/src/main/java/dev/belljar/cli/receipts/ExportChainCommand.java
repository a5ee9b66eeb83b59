package dev.belljar.cli.receipts;

import dev.belljar.Belljar;
import dev.belljar.account.Names;
import dev.belljar.attest.Receipts;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.ExistingDataCommand;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "export-chain", description = "Prints an account's receipts, oldest first, one envelope a line.")
public final class ExportChainCommand extends ExistingDataCommand {
    @Option(names = "--account", paramLabel = "NAME", description = "Default: local, the command line's own.")
    private String account = Caller.LOCAL.account();

    @Option(names = "--from", paramLabel = "INDEX", description = "The first entry to print. Default: 0.")
    private long from;

    @Override
    public int run(Belljar belljar, Settings settings) throws IOException {
        if (from < 0) {
            throw new BelljarException(ErrorCode.INVALID_ARGUMENT, "--from cannot be negative.");
        }
        var owner = new Caller(Names.account(account), Optional.empty());
        var page = belljar.receipts().page(owner, from, Receipts.MAX_PAGE_ENTRIES);
        if (page.attestations().isEmpty()) {
            Diagnostics.say("The account " + owner.account() + " has no receipt"
                    + (from == 0 ? "." : " from index " + from + " on."));
        }
        var out = new BufferedOutputStream(System.out);
        while (true) {
            for (var receipt : page.attestations()) {
                Json.write(out, receipt);
                out.write('\n');
            }
            out.flush();
            if (System.out.checkError()) {
                throw new BelljarException(ErrorCode.UNAVAILABLE, "The chain could not be written whole to stdout.");
            }
            String next = page.nextCursor();
            if (next == null) {
                return 0;
            }
            page = belljar.receipts().page(owner, Long.parseLong(next), Receipts.MAX_PAGE_ENTRIES);
        }
    }
}
