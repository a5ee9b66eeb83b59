package dev.belljar.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.PrivateKey;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMException;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;

/**
 * What a PEM file held when it was read. No refusal quotes it, or carries a cause that might.
 *
 * @param name the flag and the path, with which each refusal begins
 */
@SuppressWarnings("UnusedException")
record PemFile(String name, String text) {
    private static final int MAX_BYTES = 1 << 20;

    static PemFile read(String flag, Path path) {
        var unread = new PemFile(flag + " " + path, "");
        try {
            var attributes = Files.readAttributes(path, BasicFileAttributes.class);
            if (!attributes.isRegularFile() || attributes.size() > MAX_BYTES) {
                throw unread.refusal("is not a regular file of at most 1 MiB");
            }
            return new PemFile(unread.name, Files.readString(path, ISO_8859_1));
        } catch (IOException e) {
            throw unread.refusal("cannot be read: " + Text.reason(e));
        }
    }

    List<X509Certificate> certificates() {
        var chain = new ArrayList<X509Certificate>();
        try {
            for (var block : blocks()) {
                if (block instanceof X509CertificateHolder certificate) {
                    chain.add(new JcaX509CertificateConverter().getCertificate(certificate));
                }
            }
        } catch (CertificateException e) {
            throw refusal("has a damaged certificate");
        }
        if (chain.isEmpty()) {
            throw refusal("holds no certificate in PEM. Give the chain, such as certbot's fullchain.pem");
        }
        return chain;
    }

    /** In PKCS#8, or in the PKCS#1 and SEC 1 forms that cert-manager writes. */
    PrivateKey key() {
        var keys = new ArrayList<PrivateKeyInfo>();
        for (var block : blocks()) {
            switch (block) {
                case PrivateKeyInfo key -> keys.add(key);
                case PEMKeyPair pair -> keys.add(pair.getPrivateKeyInfo());
                case PKCS8EncryptedPrivateKeyInfo _, PEMEncryptedKeyPair _ ->
                    throw refusal("is encrypted, and Belljar asks for no passphrase. `openssl pkey` decrypts it");
                default -> {}
            }
        }
        if (keys.size() != 1) {
            throw refusal(
                    keys.isEmpty()
                            ? "holds no private key in PEM. Give one such as certbot's privkey.pem"
                            : "holds more than one private key");
        }
        try {
            return new JcaPEMKeyConverter().getPrivateKey(keys.getFirst());
        } catch (PEMException e) {
            throw refusal("holds a key that is damaged, or of a kind that Java lacks");
        }
    }

    BelljarException refusal(String why) {
        return new BelljarException(ErrorCode.INVALID_ARGUMENT, name + " " + why + ".");
    }

    @Override
    public String toString() {
        return name;
    }

    private List<Object> blocks() {
        var blocks = new ArrayList<>();
        try (var parser = new PEMParser(new StringReader(text))) {
            for (var block = parser.readObject(); block != null; block = parser.readObject()) {
                blocks.add(block);
            }
        } catch (IOException | RuntimeException e) {
            throw refusal("has a PEM block that is cut short or damaged");
        }
        return blocks;
    }
}
