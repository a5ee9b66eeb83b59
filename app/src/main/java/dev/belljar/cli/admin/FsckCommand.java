package dev.belljar.cli.admin;

import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.FindingsPrinter;
import dev.belljar.cli.common.SettingsCommand;
import dev.belljar.upkeep.Fsck;
import dev.belljar.upkeep.Repair;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "fsck",
        description = {
            "Checks the database, every stored file version, the quotas and the receipts. A server may be running.",
            "Prints each fault, and exits with 1 if there is any. It changes nothing without --repair."
        })
public final class FsckCommand extends SettingsCommand {
    @Option(names = "--repair", description = "First recount the quotas, and make files private that should be.")
    private boolean repair;

    @Option(
            names = "--from",
            paramLabel = "BACKUP",
            description = "With --repair: take missing and damaged content from this backup, or other data directory.")
    private @Nullable Path from;

    @Override
    public Integer call() {
        if (from != null && !repair) {
            throw Diagnostics.invalid("--from goes with --repair.");
        }
        var settings = settings();
        if (repair) {
            Repair.run(settings, Optional.ofNullable(from), FindingsPrinter.onStdout());
        }
        var checked = Fsck.check(settings, FindingsPrinter.onStdout());
        System.out.println("Checked the database and " + FindingsPrinter.count(checked.blobs(), "blob") + " of "
                + checked.bytes() + " bytes: "
                + (checked.damage() == 0 ? "no damage" : FindingsPrinter.count(checked.damage(), "fault")) + ".");
        return checked.damage() == 0 ? 0 : FindingsPrinter.DAMAGED;
    }
}
