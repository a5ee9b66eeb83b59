package dev.belljar.cli.admin;

import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.FindingsPrinter;
import dev.belljar.cli.common.SettingsCommand;
import dev.belljar.cli.common.Terminal;
import dev.belljar.upkeep.Backup;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "backup",
        description = {
            "Saves the database, all file versions and the signing key in one tar file. A server may be running.",
            "Prints the file's path. Exits with 1 if the data is damaged; what is sound is still saved."
        })
public final class BackupCommand extends SettingsCommand {
    @Parameters(paramLabel = "FILE", description = "A new file, or a folder in which to make one.")
    private Path target = Path.of("");

    @Option(names = "--force", description = "Replace the file if it exists, once the new backup is whole and sound.")
    private boolean force;

    @Override
    public Integer call() {
        if (target.toString().isEmpty() || target.toString().equals("-")) {
            throw Diagnostics.invalid("A backup goes to a file, so that it can appear whole. Name one, or a folder.");
        }
        var made = Backup.write(settings(), target, force, FindingsPrinter.onStderr());
        System.out.println(Terminal.name(made.file().toString()));
        Diagnostics.say("Saved the database" + (made.hasSigningKey() ? ", the private signing key" : "") + " and "
                + FindingsPrinter.count(made.blobs(), "blob") + ", in " + made.bytes()
                + " bytes. Keep the backup secret: it is"
                + " not encrypted.");
        Diagnostics.say(
                "Not in it: images, the real folder of a folder project, Python sessions, settings and a --signing-key file.");
        if (made.damage() > 0) {
            Diagnostics.say("The data has " + FindingsPrinter.count(made.damage(), "fault")
                    + ", so this backup is not complete. Keep"
                    + " the earlier ones; `belljar fsck` gives the remedies.");
            return FindingsPrinter.DAMAGED;
        }
        return 0;
    }
}
