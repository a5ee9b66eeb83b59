package dev.belljar.cli.admin;

import dev.belljar.attest.Receipts;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.FindingsPrinter;
import dev.belljar.cli.common.SettingsCommand;
import dev.belljar.cli.common.Terminal;
import dev.belljar.config.Options;
import dev.belljar.config.ReceiptOptions;
import dev.belljar.config.StorageOptions;
import dev.belljar.upkeep.Migrate;
import java.nio.file.Files;
import picocli.CommandLine.Command;

@Command(
        name = "migrate",
        description = {
            "Moves the state in --data to a new PostgreSQL --database, to S3 --blobs, or to both. Stop its servers first.",
            "Checks every row, file and chain of receipts, and removes nothing. Exits with 1 if it finds damage."
        })
public final class MigrateCommand extends SettingsCommand {
    @Override
    public Integer call() {
        var settings = settings();
        var outcome = Migrate.run(settings, FindingsPrinter.onStdout(), Diagnostics::say);
        var checked = outcome.checked();
        if (checked.damage() > 0) {
            System.out.println("Found " + FindingsPrinter.count(checked.damage(), "fault")
                    + ". Mend that as `belljar fsck` says, and migrate again.");
            return FindingsPrinter.DAMAGED;
        }
        System.out.println((outcome.moved() ? "Moved and checked" : "Nothing was left to move. Checked")
                + " the database, its chains and " + FindingsPrinter.count(checked.blobs(), "blob") + " of "
                + checked.bytes()
                + " bytes: no damage.");
        if (outcome.moved()) {
            Diagnostics.say("From now on, give every command the same --database and --blobs.");
            var key = settings.get(Options.DATA).resolve(Receipts.KEY_FILE);
            if (settings.find(StorageOptions.DATABASE).isPresent()
                    && settings.find(ReceiptOptions.SIGNING_KEY).isEmpty()
                    && Files.exists(key)) {
                Diagnostics.say("The signing key stays in " + Terminal.name(key.toString())
                        + ". Give other machines a copy, as --signing-key.");
            }
        }
        return 0;
    }
}
