package dev.belljar.tls;

import dev.belljar.config.Settings;
import dev.belljar.config.TlsOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The operator's certificate and key. They are compared by content, since certbot and Kubernetes renew them by
 * replacing a link.
 */
public final class ServerCertificate {
    private static final Logger LOG = LoggerFactory.getLogger(ServerCertificate.class);

    private record Pair(PemFile certificate, PemFile key) {}

    private final Path certificate;
    private final Path key;
    private final SSLContext first;
    private Pair inUse;

    /** A pair, or why none could be read: at the last look, and when it was last acted on. */
    private Object seen;

    private Object handled;

    private ServerCertificate(Path certificate, Path key) {
        this.certificate = certificate;
        this.key = key;
        this.inUse = read();
        this.first = load(inUse);
        this.seen = inUse;
        this.handled = inUse;
    }

    /** Empty if the settings name none. It throws if the pair cannot be used. */
    public static Optional<ServerCertificate> in(Settings settings) {
        var certificate = settings.find(TlsOptions.CERT);
        var key = settings.find(TlsOptions.KEY);
        if (certificate.isPresent() != key.isPresent()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT, "Give both --tls-cert and --tls-key. They may name the same file.");
        }
        return certificate.map(path -> new ServerCertificate(path, key.orElseThrow()));
    }

    /** Of the pair that was there at the start. */
    public SSLContext context() {
        return first;
    }

    /**
     * Call it at intervals. A change counts once two looks agree, since a chain that is still being written can end
     * between two certificates. A pair that cannot be used is logged once, and the old one stays.
     */
    public synchronized void lookForRenewal(Consumer<SSLContext> renewed) {
        Object now;
        try {
            now = read();
        } catch (BelljarException e) {
            now = e.getMessage();
        }
        boolean due = now.equals(seen) && !now.equals(handled);
        seen = now;
        if (!due) {
            return;
        }
        handled = now;
        if (!(now instanceof Pair pair)) {
            LOG.warn("The old certificate stays in use. {}", now);
        } else if (!pair.equals(inUse)) {
            try {
                renewed.accept(load(pair));
                inUse = pair;
            } catch (BelljarException e) {
                LOG.warn("The old certificate stays in use. {}", e.getMessage());
            }
        }
    }

    private Pair read() {
        return new Pair(PemFile.read(TlsOptions.CERT.flag(), certificate), PemFile.read(TlsOptions.KEY.flag(), key));
    }

    private static SSLContext load(Pair pair) {
        var chain = pair.certificate().certificates();
        var credentials = new Credentials(pair.key().key(), chain);
        if (!credentials.match()) {
            throw pair.key().refusal("is not the key of the first certificate in " + pair.certificate());
        }
        var end = chain.getFirst().getNotAfter().toInstant();
        if (end.isBefore(Instant.now())) {
            // It is served all the same: a proxy in front may not check, and a renewal needs no restart.
            LOG.warn("{} expired at {}, so clients will refuse it.", pair.certificate(), end);
        }
        return credentials.context();
    }
}
