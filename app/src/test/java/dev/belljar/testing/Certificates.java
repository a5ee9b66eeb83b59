package dev.belljar.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A certificate authority with a root and an intermediate, made by OpenSSL. */
public final class Certificates {
    public static final String EC = "ec -pkeyopt ec_paramgen_curve:P-256";

    /** The files as certbot names them. */
    public record Issued(Path folder) {
        public Path chain() {
            return folder.resolve("fullchain.pem");
        }

        public Path key() {
            return folder.resolve("privkey.pem");
        }
    }

    private final Path folder;

    public Certificates(Path scratch) throws IOException {
        folder = Files.createTempDirectory(scratch, "authority-");
        request(EC, "root", "-out root.pem -keyout root.key");
        request(EC, "intermediate", "-CA root.pem -CAkey root.key -out ca.pem -keyout ca.key");
    }

    public Path root() {
        return folder.resolve("root.pem");
    }

    /** For 127.0.0.1, and no name. */
    public Issued issue(String name, String kind) throws IOException {
        return issue(name, kind, "IP:127.0.0.1");
    }

    public Issued issue(String name, String kind, String alternativeName) throws IOException {
        var issued = new Issued(Files.createDirectory(folder.resolve(name)));
        request(
                kind,
                name,
                "-CA ca.pem -CAkey ca.key -addext subjectAltName='" + alternativeName
                        + "' -addext basicConstraints=CA:FALSE -keyout " + issued.key() + " | cat - ca.pem >"
                        + issued.chain());
        return issued;
    }

    /** Trusts the root alone, so a server must send the intermediate. */
    public KeyStore trustStore() throws GeneralSecurityException, IOException {
        var store = KeyStore.getInstance("JKS");
        store.load(null, null);
        try (var in = Files.newInputStream(root())) {
            store.setCertificateEntry(
                    "root", CertificateFactory.getInstance("X.509").generateCertificate(in));
        }
        return store;
    }

    public SSLContext client() throws GeneralSecurityException, IOException {
        var trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(trustStore());
        var context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context;
    }

    private void request(String kind, String name, String rest) {
        Script.run("cd " + folder + "; openssl req -x509 -nodes -days 2 -newkey " + kind + " -subj /CN=" + name + " "
                + rest);
    }
}
