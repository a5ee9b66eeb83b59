package dev.belljar.attest;

import dev.belljar.attest.verify.Format;
import dev.belljar.attest.verify.Jwk;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.interfaces.EdECPrivateKey;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.NamedParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Arrays;
import java.util.Base64;

/** An Ed25519 private key. It is no record, so that no {@code toString} can show it. */
final class SigningKey {
    private final KeyPair pair;
    private final Jwk jwk;

    /** The JDK works out a public key only as it generates a pair, and an Ed25519 private key is just its random bytes. */
    private static final class Replay extends SecureRandom {
        private static final long serialVersionUID = 1;

        private final byte[] seed;

        Replay(byte[] seed) {
            this.seed = seed;
        }

        @Override
        public void nextBytes(byte[] bytes) {
            System.arraycopy(seed, 0, bytes, 0, bytes.length);
        }
    }

    private SigningKey(SecureRandom source) throws GeneralSecurityException {
        var generator = KeyPairGenerator.getInstance(Format.ALGORITHM);
        generator.initialize(NamedParameterSpec.ED25519, source);
        this.pair = generator.generateKeyPair();
        this.jwk = Jwk.of(pair.getPublic());
    }

    static SigningKey generate() {
        try {
            return new SigningKey(new SecureRandom());
        } catch (GeneralSecurityException e) {
            throw unsupported(e);
        }
    }

    static SigningKey fromPkcs8(byte[] der) throws InvalidKeySpecException {
        try {
            var given = KeyFactory.getInstance(Format.ALGORITHM).generatePrivate(new PKCS8EncodedKeySpec(der));
            var key = new SigningKey(new Replay(seed(given)));
            // A provider that drew its randomness elsewhere would have made some other key.
            if (!Arrays.equals(seed(key.pair.getPrivate()), seed(given))) {
                throw new GeneralSecurityException("its public key cannot be worked out");
            }
            return key;
        } catch (InvalidKeySpecException e) {
            throw e;
        } catch (GeneralSecurityException e) {
            throw unsupported(e);
        }
    }

    byte[] pkcs8() {
        return pair.getPrivate().getEncoded();
    }

    Jwk jwk() {
        return jwk;
    }

    Envelope.Signature sign(byte[] payload) {
        try {
            var signer = Signature.getInstance(Format.ALGORITHM);
            signer.initSign(pair.getPrivate());
            signer.update(Format.preamble(payload.length));
            signer.update(payload);
            return new Envelope.Signature(jwk.kid(), Base64.getEncoder().encodeToString(signer.sign()));
        } catch (GeneralSecurityException e) {
            throw unsupported(e);
        }
    }

    private static byte[] seed(PrivateKey key) {
        return ((EdECPrivateKey) key).getBytes().orElseThrow();
    }

    private static IllegalStateException unsupported(GeneralSecurityException cause) {
        return new IllegalStateException("this JDK's Ed25519 cannot be used", cause);
    }
}
