package dev.belljar.cli;

import dev.belljar.Belljar;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.mcp.StdioServer;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import picocli.CommandLine.Command;

@Command(name = "mcp", description = "Serves the tools over MCP on stdin and stdout.")
final class McpCommand extends EngineCommand {
    @Override
    int run(Belljar belljar, Settings settings) throws IOException {
        // A stray print, from any library, would corrupt the protocol.
        System.setOut(System.err);
        belljar.receipts().checkSuppliedKey();
        belljar.keepWarm();
        Thread.ofPlatform().daemon().start(() -> holdStore(belljar));
        new StdioServer(belljar.tools(), belljar.approvals(), new FileOutputStream(FileDescriptor.out))
                .serve(System.in);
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
