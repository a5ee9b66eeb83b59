package dev.belljar.cli.admin;

import dev.belljar.Belljar;
import dev.belljar.cli.common.ExistingDataCommand;
import dev.belljar.cli.common.FindingsPrinter;
import dev.belljar.config.Settings;
import picocli.CommandLine.Command;

@Command(
        name = "claim-blobs",
        description = {
            "Makes this database the only one that may remove content from its bucket. No copy of it then removes any.",
            "Run it after a restore, a move or a failover, and never on a copy whose original is in use. A server may be running."
        })
public final class ClaimBlobsCommand extends ExistingDataCommand {
    @Override
    public int run(Belljar belljar, Settings settings) {
        var unnamed = belljar.projects().claimBlobs();
        if (unnamed.isEmpty()) {
            System.out.println(
                    "There is nothing to claim: the files are in this data directory, and a copy has its own.");
            return 0;
        }
        System.out.println("This database now owns its files' content, and no other removes any. Nothing was removed.");
        if (unnamed.get().blobs() > 0) {
            System.out.println("The next prune or erasure removes "
                    + FindingsPrinter.count(unnamed.get().blobs(), "blob") + " of "
                    + unnamed.get().bytes() + " bytes that no version here has. If another database needs them, claim"
                    + " from that one now.");
        }
        return 0;
    }
}
