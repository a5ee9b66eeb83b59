package dev.belljar.cli.serve;

import dev.belljar.Belljar;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.mcp.StdioServer;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import picocli.CommandLine.Command;

@Command(name = "mcp", description = "Serves the tools over MCP on stdin and stdout.")
public final class McpCommand extends EngineCommand {
    /** Refusals go to a model, which is to learn no path of the host. */
    @Override
    public Settings adjust(Settings given) {
        return given.serving();
    }

    @Override
    public int run(Belljar belljar, Settings settings) throws IOException {
        var owner = settings.find(Options.PROJECT).flatMap(_ -> settings.find(Options.PROJECT_ACCOUNT));
        if (owner.filter(account -> !account.equals(Caller.LOCAL.account())).isPresent()) {
            throw Diagnostics.invalid("belljar mcp acts as the account local, so it could not use a folder that"
                    + " --project-account gives to another. Leave that setting out, or use /mcp of belljar serve.");
        }
        // A stray print, from any library, would corrupt the protocol.
        System.setOut(System.err);
        belljar.receipts().checkSuppliedKey();
        var server = new StdioServer(
                belljar.tools(), belljar.approvals(), settings, new FileOutputStream(FileDescriptor.out));
        belljar.keepWarm();
        Thread.ofPlatform().daemon().start(() -> holdStore(belljar));
        server.serve(System.in);
        return 0;
    }

    /** An open store is what keeps {@code belljar restore} from replacing it. */
    private static void holdStore(Belljar belljar) {
        try {
            belljar.openStore();
        } catch (BelljarException e) {
            // The first call that needs the store is told the cause.
        }
    }
}
