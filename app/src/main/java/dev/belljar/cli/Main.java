package dev.belljar.cli;

import dev.belljar.HeadStart;
import dev.belljar.cli.admin.AccountsCommand;
import dev.belljar.cli.admin.BackupCommand;
import dev.belljar.cli.admin.ClaimBlobsCommand;
import dev.belljar.cli.admin.DoctorCommand;
import dev.belljar.cli.admin.FsckCommand;
import dev.belljar.cli.admin.ImageCommand;
import dev.belljar.cli.admin.KeysCommand;
import dev.belljar.cli.admin.MigrateCommand;
import dev.belljar.cli.admin.RestoreCommand;
import dev.belljar.cli.admin.SetupCommand;
import dev.belljar.cli.admin.UsageCommand;
import dev.belljar.cli.batch.BatchCommand;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.cli.files.FilesCommand;
import dev.belljar.cli.receipts.ExportChainCommand;
import dev.belljar.cli.receipts.SigningKeyCommand;
import dev.belljar.cli.receipts.VerifyChainCommand;
import dev.belljar.cli.receipts.VerifyCommand;
import dev.belljar.cli.run.ApprovalCommands;
import dev.belljar.cli.run.CallCommand;
import dev.belljar.cli.run.GenerateTestsCommand;
import dev.belljar.cli.run.ReplCommand;
import dev.belljar.cli.run.RunCommand;
import dev.belljar.cli.run.RunsCommand;
import dev.belljar.cli.run.SandboxesCommand;
import dev.belljar.cli.serve.E2bEnvCommand;
import dev.belljar.cli.serve.McpCommand;
import dev.belljar.cli.serve.McpConfigCommand;
import dev.belljar.cli.serve.ServeCommand;
import dev.belljar.core.BelljarException;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.Version;
import dev.belljar.operation.LogProvider;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;

/** The {@code belljar} command. */
@Command(
        name = "belljar",
        description = "Runs untrusted Python, JavaScript and Bash in a fresh sandbox.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        versionProvider = Main.Release.class)
public final class Main {
    private static final List<Class<?>> COMMANDS = List.of(
            RunCommand.class,
            ReplCommand.class,
            FilesCommand.class,
            CallCommand.class,
            GenerateTestsCommand.class,
            BatchCommand.class,
            RunsCommand.class,
            VerifyCommand.class,
            VerifyChainCommand.class,
            ExportChainCommand.class,
            McpCommand.class,
            McpConfigCommand.class,
            ServeCommand.class,
            E2bEnvCommand.class,
            SandboxesCommand.class,
            ApprovalCommands.Pending.class,
            ApprovalCommands.Approve.class,
            ApprovalCommands.Deny.class,
            KeysCommand.class,
            AccountsCommand.class,
            UsageCommand.class,
            SigningKeyCommand.class,
            BackupCommand.class,
            RestoreCommand.class,
            FsckCommand.class,
            MigrateCommand.class,
            ClaimBlobsCommand.class,
            ImageCommand.class,
            DoctorCommand.class,
            SetupCommand.class);

    private static final Set<String> RUN_AT_ONCE = Set.of("run", "mcp");

    /** Belljar itself failed or refused. Other codes may be a program's own. */
    static final int FAILED = 125;

    static final class Release implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"belljar " + Version.CURRENT};
        }
    }

    private Main() {}

    public static void main(String[] arguments) {
        // Results and names are UTF-8 whatever the locale.
        System.setOut(new PrintStream(new FileOutputStream(FileDescriptor.out), true, StandardCharsets.UTF_8));
        System.setErr(new PrintStream(new FileOutputStream(FileDescriptor.err), true, StandardCharsets.UTF_8));
        // To search for any of these would open every jar.
        System.setProperty("picocli.disable.closures", "true");
        System.setProperty("slf4j.provider", LogProvider.class.getName());
        System.setProperty("slf4j.internal.verbosity", "WARN");
        if (arguments.length > 0 && RUN_AT_ONCE.contains(arguments[0])) {
            HeadStart.begin();
        }
        var line = new CommandLine(new Main());
        commandsFor(arguments).forEach(line::addSubcommand);
        // Else code or JSON that begins with "@" would be read as the name of a file of arguments.
        line.setExpandAtFiles(false)
                .setParameterExceptionHandler((problem, _) -> misused(problem))
                .setExecutionExceptionHandler((problem, _, _) -> failed(problem));
        EngineCommand.addSettingFlags(line, List.of(arguments));
        System.exit(line.execute(arguments));
    }

    /** Every command, without the flags of the settings. */
    public static CommandSpec model() {
        var line = new CommandLine(new Main());
        COMMANDS.forEach(line::addSubcommand);
        return line.getCommandSpec();
    }

    /** Only the one that is named, if one is, since each takes picocli some milliseconds to build. */
    private static List<Class<?>> commandsFor(String[] arguments) {
        for (var command : COMMANDS) {
            if (arguments.length > 0
                    && command.getAnnotation(Command.class).name().equals(arguments[0])) {
                return List.of(command);
            }
        }
        return COMMANDS;
    }

    private static int misused(ParameterException problem) {
        Diagnostics.say(String.valueOf(problem.getMessage()));
        var command = problem.getCommandLine();
        if (command.getSubcommands().isEmpty()) {
            Diagnostics.say("`" + command.getCommandSpec().qualifiedName() + " --help` lists the options.");
        } else {
            command.usage(System.err);
        }
        return FAILED;
    }

    private static int failed(Exception problem) {
        switch (problem) {
            case NotConfiguredException e -> {
                Diagnostics.say(e.detail());
                Diagnostics.say(e.remediation());
            }
            case BelljarException e -> Diagnostics.say(e.getMessage());
            default -> {
                Diagnostics.say("An internal error ended the command:");
                problem.printStackTrace();
            }
        }
        return FAILED;
    }
}
