package dev.belljar.cli.serve;

import dev.belljar.Belljar;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.cli.common.StandardStream;
import dev.belljar.cli.common.StopSignals;
import dev.belljar.config.OperationOptions;
import dev.belljar.config.OperationOptions.LogFormat;
import dev.belljar.config.Options;
import dev.belljar.config.RunCodeOptions;
import dev.belljar.config.Settings;
import dev.belljar.core.Progress;
import dev.belljar.core.Version;
import dev.belljar.http.ApiServer;
import dev.belljar.http.Listener;
import dev.belljar.operation.Log;
import dev.belljar.operation.Monitor;
import dev.belljar.peer.PeerPort;
import dev.belljar.workspace.folder.FolderSettings;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.Optional;
import org.slf4j.event.Level;
import picocli.CommandLine.Command;

@Command(
        name = "serve",
        description = {
            "Serves the console, the tools over HTTP, and MCP at /mcp, on --host and --port.",
            "Callers need a key: `belljar keys create --account NAME` makes one.",
            "SIGTERM or Ctrl-C lets the calls under way finish, and a second one stops at once."
        })
public final class ServeCommand extends EngineCommand {
    @SuppressWarnings("NullAway.Init") // Set by notices, which comes before run.
    private Log log;

    @Override
    public Settings adjust(Settings given) {
        var settings = given.serving();
        if (Listener.address(settings).isLoopbackAddress()) {
            return settings;
        }
        return settings.find(Options.ALLOW_WEAK_LIMITS).isEmpty()
                ? settings.with(Options.ALLOW_WEAK_LIMITS, "off")
                : settings;
    }

    @Override
    public Progress notices(Settings settings) {
        var format = settings.get(OperationOptions.LOG_FORMAT);
        log = Log.open(
                // Not System.err, whose lock a stalled write would keep.
                new FileOutputStream(FileDescriptor.err),
                Level.valueOf(settings.get(OperationOptions.LOG_LEVEL).name()),
                format == LogFormat.JSON || (format == LogFormat.AUTO && !StandardStream.ERR.isTerminal()));
        log.takeOver();
        return notice -> log.entry(Level.INFO, "note", notice).writeAtAnyLevel();
    }

    @Override
    public int run(Belljar belljar, Settings settings) throws IOException, InterruptedException {
        try (var listener = Listener.bind(settings)) {
            var signals = StopSignals.listen();
            belljar.gateway().ownPorts().add(listener.channel().socket().getLocalPort());
            belljar.keepWarm();
            belljar.openStore();
            belljar.objectionToRemoval()
                    .ifPresent(why -> log.entry(Level.WARN, "note", why).write());
            belljar.receipts().checkSuppliedKey();
            var peers = join(belljar, settings);
            var server = ApiServer.start(belljar, settings, listener, peers, new Monitor(belljar, log));
            log.entry(Level.INFO, "started", "Belljar has started")
                    .with("version", Version.CURRENT)
                    .with("pid", ProcessHandle.current().pid())
                    .write();
            FirstAdminKey.show(belljar.keys(), settings.get(Options.DATA), log);
            settings.find(RunCodeOptions.ACCOUNT).ifPresent(account -> warnOfRunCode(account, listener));
            FolderSettings.in(settings).ifPresent(this::announce);
            announce(listener);
            signals.first().join();
            int cancelled = server.stop(settings.get(OperationOptions.DRAIN_TIMEOUT), signals.second());
            belljar.close();
            if (peers.isPresent()) {
                peers.get().close();
            }
            log.entry(cancelled == 0 ? Level.INFO : Level.WARN, "stopped", "Belljar has stopped")
                    .with("cancelled", cancelled)
                    .write();
            return 0;
        } finally {
            log.flush();
        }
    }

    private Optional<PeerPort> join(Belljar belljar, Settings settings) throws IOException {
        var peers = PeerPort.join(belljar, settings);
        peers.map(PeerPort::self)
                .ifPresent(self -> log.entry(Level.INFO, "replica", "this server is a replica")
                        .with("replica", self.id())
                        .with("peer_address", self.address())
                        .write());
        return peers;
    }

    private void warnOfRunCode(String account, Listener listener) {
        String who = listener.isLoopback()
                ? "Every user of this machine, and whoever reaches a proxy to this port,"
                : "This address is beyond loopback: ANYONE who can reach this port";
        log.entry(Level.WARN, "note", who + " can run code at /run_code with no key, as the account " + account + ".")
                .writeAtAnyLevel();
    }

    private void announce(FolderSettings folder) {
        log.entry(
                        Level.INFO,
                        "note",
                        "Only the account " + folder.account() + " has the folder, as its project default."
                                + " `belljar keys create --account " + folder.account() + "` makes a key for it.")
                .write();
    }

    private void announce(Listener listener) {
        log.entry(Level.INFO, "note", "The console is at " + listener.url() + "/console/")
                .write();
        // Scripts wait for this line, and read the port from it.
        log.entry(Level.INFO, "listening", "listening on " + listener.url()).writeAtAnyLevel();
        if (!listener.isLoopback() && !listener.isSecure()) {
            log.entry(
                            Level.WARN,
                            "note",
                            "This address is beyond loopback, and plain HTTP shows keys to the network."
                                    + " Give --tls-cert and --tls-key, or put TLS in front.")
                    .write();
        }
    }
}
