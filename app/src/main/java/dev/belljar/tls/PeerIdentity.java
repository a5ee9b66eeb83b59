package dev.belljar.tls;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.HexFormat;
import java.util.function.Predicate;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedTrustManager;

/**
 * How a replica proves itself to the others: by a key that is made at its start and never leaves its memory. Only the
 * fingerprint is published, so whoever reads that gains nothing.
 */
public final class PeerIdentity {
    public static final String PROTOCOL = "TLSv1.3";

    private static final String HMAC = "HmacSHA256";

    private final Credentials credentials = Credentials.generate();
    private final SecretKeySpec secret;

    /** @param secret may be empty. Whoever lacks it cannot publish a fingerprint for a key of their own */
    public PeerIdentity(String secret) {
        this.secret = new SecretKeySpec(("Belljar replica " + secret).getBytes(UTF_8), HMAC);
    }

    public String fingerprint() {
        return fingerprint(credentials.chain().getFirst());
    }

    /** For either end of a connection. The other end's fingerprint must pass. */
    public SSLContext context(Predicate<String> trusted) {
        return credentials.context(new Pinned(certificate -> trusted.test(fingerprint(certificate))));
    }

    private String fingerprint(X509Certificate certificate) {
        try {
            var mac = Mac.getInstance(HMAC);
            mac.init(secret);
            return HexFormat.of()
                    .formatHex(mac.doFinal(certificate.getPublicKey().getEncoded()));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The extended kind, since the JDK adds a check of the host's name to the plain one. */
    private static final class Pinned extends X509ExtendedTrustManager {
        private final Predicate<X509Certificate> trusted;

        Pinned(Predicate<X509Certificate> trusted) {
            this.trusted = trusted;
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
            if (!trusted.test(chain[0])) {
                throw new CertificateException("its key is not the replica's, or its --peer-secret is another");
            }
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket)
                throws CertificateException {
            checkClientTrusted(chain, type);
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine)
                throws CertificateException {
            checkClientTrusted(chain, type);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
            checkClientTrusted(chain, type);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket)
                throws CertificateException {
            checkClientTrusted(chain, type);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine)
                throws CertificateException {
            checkClientTrusted(chain, type);
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
