package dev.belljar.config;

import java.nio.file.Path;
import java.util.List;

/** The settings of a server that speaks HTTPS. */
public final class TlsOptions {
    public static final Setting<Path> CERT = Setting.path(
            "tls-cert",
            "FILE",
            "Serve HTTPS with this certificate and its chain, in PEM. A renewal is taken up without a restart.");
    public static final Setting<Path> KEY = Setting.path("tls-key", "FILE", "That certificate's private key, in PEM.");

    static final List<Setting<?>> ALL = List.of(CERT, KEY);

    private TlsOptions() {}
}
