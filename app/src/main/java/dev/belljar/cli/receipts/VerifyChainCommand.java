package dev.belljar.cli.receipts;

import dev.belljar.attest.verify.ChainCheck;
import dev.belljar.attest.verify.ChainFile;
import dev.belljar.attest.verify.KeySet;
import dev.belljar.attest.verify.Rejection;
import dev.belljar.attest.verify.SavedResult;
import dev.belljar.attest.verify.Statement;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "verify-chain",
        description = {
            "Checks an account's chain of receipts, offline.",
            "Exits with 0 if it is whole; else names each removed, reordered, changed or foreign entry, and exits with 1."
        })
public final class VerifyChainCommand extends OfflineCheck {
    @Parameters(
            arity = "1..*",
            paramLabel = "FILE",
            description =
                    "Saved pages of /v1/attestations, or what `belljar export-chain` prints, in order; - for stdin.")
    private List<Path> files = List.of();

    @Option(
            names = "--latest",
            paramLabel = "FILE",
            description =
                    "The newest result or receipt that you hold. The chain must have it, which shows a cut-off end or a fork.")
    private @Nullable Path latest;

    @Option(
            names = "--after",
            paramLabel = "FILE",
            description = "The last receipt that you checked before. The entries continue from it, not from index 0.")
    private @Nullable Path after;

    @Option(names = "--account", paramLabel = "NAME", description = "The account whose chain it must be.")
    private @Nullable String account;

    @Override
    List<String> check(KeySet keys) throws Rejection {
        var check = new ChainCheck(keys, this::fault);
        if (account != null) {
            check.ofAccount(account);
        }
        if (after != null) {
            check.after(receipt("--after", after, keys));
        }
        if (latest != null) {
            check.reaching(receipt("--latest", latest, keys));
        }
        long first = check.nextIndex();
        boolean unfinished = false;
        for (var file : files) {
            unfinished = read(file, in -> ChainFile.read(in, file.toString(), check::add));
        }
        check.finish();

        var lines = new ArrayList<String>();
        long last = check.nextIndex() - 1;
        String checked = last < first ? "nothing new after index " + last : "indexes " + first + " to " + last;
        lines.add("Verified: " + checked + " of the account "
                + check.account().orElse("") + ". The last payload's SHA-256 is "
                + check.head().orElse("") + ".");
        if (unfinished) {
            lines.add("The last page has a next_cursor, so the chain goes on beyond these.");
        }
        if (latest == null) {
            lines.add("Entries cut off the end cannot be seen without --latest.");
        }
        return lines;
    }

    private Statement receipt(String option, Path file, KeySet keys) throws Rejection {
        try {
            return Statement.open(read(file, SavedResult::read).envelope(), keys);
        } catch (Rejection e) {
            throw new Rejection(option + ": " + e.getMessage(), e);
        }
    }
}
