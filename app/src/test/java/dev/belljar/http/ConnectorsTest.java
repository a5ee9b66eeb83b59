package dev.belljar.http;

import dev.belljar.account.Keys;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.config.TlsOptions;
import dev.belljar.store.Store;
import dev.belljar.testing.Await;
import dev.belljar.testing.Certificates;
import dev.belljar.testing.Script;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import javax.net.ssl.SSLSocket;
import org.eclipse.jetty.server.Server;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectorsTest {
    /** Longer than the time between two looks at the certificate. */
    private static final Duration SLOW_START = Duration.ofMillis(1300);

    @Test
    void aServerThatWasSlowToStartStillTakesUpARenewal(@TempDir Path scratch) throws Exception {
        var authority = new Certificates(scratch);
        var live = authority.issue("first", Certificates.EC);
        var settings = Settings.defaults()
                .with(Options.DATA, scratch.resolve("data").toString())
                .with(Options.PORT, "0")
                .with(TlsOptions.CERT, live.chain().toString())
                .with(TlsOptions.KEY, live.key().toString());
        var server = new Server();
        try (var store = new Store(settings);
                var listener = Listener.bind(settings);
                AutoCloseable _ = server::stop) {
            new Connectors(server, settings, new ConnectionLimits(new Keys(store), settings))
                    .add(listener, Optional.empty());
            Thread.sleep(SLOW_START);
            server.start();
            Script.run("cp " + authority.issue("second", Certificates.EC).folder() + "/* " + live.folder());
            var client = authority.client().getSocketFactory();
            int port = listener.channel().socket().getLocalPort();
            Await.until("the new one is served", () -> {
                try (var socket = (SSLSocket) client.createSocket("127.0.0.1", port)) {
                    return socket.getSession().getPeerPrincipal().getName().equals("CN=second");
                }
            });
        }
    }
}
