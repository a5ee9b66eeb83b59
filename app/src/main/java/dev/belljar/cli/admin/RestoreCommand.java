package dev.belljar.cli.admin;

import dev.belljar.cli.common.FindingsPrinter;
import dev.belljar.cli.common.SettingsCommand;
import dev.belljar.cli.common.Terminal;
import dev.belljar.config.Options;
import dev.belljar.core.Text;
import dev.belljar.upkeep.Restore;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "restore",
        description = {
            "Makes a backup the state of --data, and rotates the signing key. Nothing may be using --data.",
            "Exits with 1 if it was restored but the data was damaged when it was saved. For one file's earlier"
                    + " version, see `belljar files restore`."
        })
public final class RestoreCommand extends SettingsCommand {
    @Parameters(paramLabel = "FILE", description = "What `belljar backup` wrote.")
    private Path file = Path.of("");

    @Option(
            names = {"--replace", "--force"},
            description = "Go on if --data is not empty. Its state is set aside there, and its images stay.")
    private boolean replace;

    @Option(names = "--dry-run", description = "Only check that the file is whole and unaltered.")
    private boolean dryRun;

    @Override
    public Integer call() {
        var settings = settings();
        if (dryRun) {
            System.out.println("The file is whole and unaltered: " + describe(Restore.verify(file)) + ".");
            return 0;
        }
        var done = Restore.run(settings, file, replace, FindingsPrinter.onStderr());
        System.out.println("Restored " + describe(done.backup()) + ", to "
                + Terminal.name(settings.get(Options.DATA).toString()) + ".");
        done.setAside()
                .ifPresent(old -> System.out.println("The state that was there is in " + Terminal.name(old.toString())
                        + ". No erasure reaches it, so remove it when you no longer need it."));
        return done.damage() > 0 ? FindingsPrinter.DAMAGED : 0;
    }

    private static String describe(Restore.Verified backup) {
        return "the backup of " + Text.visible(backup.createdAt()) + ", with "
                + FindingsPrinter.count(backup.blobs(), "blob");
    }
}
