package dev.belljar.cli;

import dev.belljar.Belljar;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.http.ApiServer;
import dev.belljar.http.Listener;
import java.io.IOException;
import picocli.CommandLine.Command;

@Command(
        name = "serve",
        description = {
            "Serves the tools over HTTP, and over MCP at /mcp, on --host and --port.",
            "Callers need a key: `belljar keys create --account NAME` makes one."
        })
final class ServeCommand extends EngineCommand {
    @Override
    Settings adjust(Settings settings) {
        if (Listener.address(settings).isLoopbackAddress()) {
            return settings;
        }
        if (settings.find(Options.PROJECT).isPresent()
                && settings.find(Options.PROJECT_ACCOUNT).isEmpty()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "Beyond loopback, --project needs --project-account: else every account could read and write the folder.");
        }
        return settings.find(Options.ALLOW_WEAK_LIMITS).isEmpty()
                ? settings.with(Options.ALLOW_WEAK_LIMITS, "off")
                : settings;
    }

    @Override
    int run(Belljar belljar, Settings settings) throws IOException, InterruptedException {
        try (var listener = Listener.bind(settings)) {
            belljar.keepWarm();
            belljar.openStore();
            var server = ApiServer.start(belljar, settings, listener);
            Runtime.getRuntime().addShutdownHook(new Thread(server::close));
            Main.say("listening on " + listener.url());
            if (!listener.isLoopback()) {
                Main.say(
                        "This address is beyond loopback, and plain HTTP shows keys to the network. Put TLS in front.");
            }
            server.join();
            return 0;
        }
    }
}
