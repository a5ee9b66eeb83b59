package dev.belljar.cli.common;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.config.TlsOptions;
import dev.belljar.http.Listener;

/** Where a server with these settings is reached from this machine. */
public final class ServerUrl {
    private ServerUrl() {}

    public static String of(Settings settings) {
        String host = Listener.address(settings).isAnyLocalAddress() ? "127.0.0.1" : settings.get(Options.HOST);
        return (settings.find(TlsOptions.CERT).isPresent() ? "https://" : "http://")
                + (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":"
                + settings.get(Options.PORT);
    }
}
