package dev.belljar.attest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.spec.InvalidKeySpecException;
import java.util.Base64;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The private key on disk, as PKCS#8 PEM. It is read for every receipt, so that a replaced file counts at once. */
final class KeyFile {
    private static final int MAX_BYTES = 16 << 10;
    private static final String MAKE_ONE = "`openssl genpkey -algorithm ed25519 -out FILE` makes one that fits.";

    private record Parsed(String pem, SigningKey key) {}

    private final Path path;
    private final boolean supplied;
    private volatile @Nullable Parsed last;

    KeyFile(Path path, boolean supplied) {
        this.path = path;
        this.supplied = supplied;
    }

    Path path() {
        return path;
    }

    /** Whether it is the operator's, which Belljar never writes. */
    boolean supplied() {
        return supplied;
    }

    boolean isYetToBeMade() {
        return !supplied && Files.notExists(path, LinkOption.NOFOLLOW_LINKS);
    }

    SigningKey read() {
        String pem = text();
        var known = last;
        if (known == null || !known.pem().equals(pem)) {
            known = new Parsed(pem, parse(pem));
            last = known;
        }
        return known.key();
    }

    /** After a crash the file is the old key or the new one, whole. Only one caller at a time, among all processes. */
    void replace(SigningKey key) {
        String pem = "-----BEGIN PRIVATE KEY-----\n" + Base64.getEncoder().encodeToString(key.pkcs8())
                + "\n-----END PRIVATE KEY-----\n";
        var next = path.resolveSibling(path.getFileName() + ".new");
        var ownerOnly = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));
        try {
            Files.deleteIfExists(next);
            try (var channel = FileChannel.open(next, Set.of(CREATE_NEW, WRITE), ownerOnly)) {
                Channels.newOutputStream(channel).write(pem.getBytes(ISO_8859_1));
                channel.force(true);
            }
            keepOwner(next);
            Files.move(next, path, ATOMIC_MOVE);
            try (var folder = FileChannel.open(path.resolveSibling("."))) {
                folder.force(true);
            }
        } catch (IOException e) {
            throw unusable("cannot be written: " + Text.reason(e) + ".", e);
        }
    }

    /** Else `sudo belljar signing-key rotate` would leave a key that the server's own user cannot read. */
    private void keepOwner(Path next) throws IOException {
        var owner = Files.getOwner(path.resolveSibling("."));
        var maker = Files.getOwner(next);
        if (!owner.equals(maker) && maker.getName().equals("root")) {
            Files.setOwner(next, owner);
        }
    }

    private String text() {
        try {
            var attributes = Files.readAttributes(path, PosixFileAttributes.class);
            if (!attributes.isRegularFile() || attributes.size() > MAX_BYTES) {
                throw unusable("is not a regular file of a key's size. " + MAKE_ONE, null);
            }
            String mode = PosixFilePermissions.toString(attributes.permissions());
            if (!mode.endsWith("------")) {
                throw unusable("is open to other users: its mode is " + mode + ". Run `chmod 600` on it.", null);
            }
            try (var in = Files.newInputStream(path)) {
                return new String(in.readNBytes(MAX_BYTES), ISO_8859_1);
            }
        } catch (IOException e) {
            throw unusable("cannot be read: " + Text.reason(e) + ".", e);
        }
    }

    /** No refusal quotes the file, or carries a cause that might. */
    private SigningKey parse(String pem) {
        var blocks = Pattern.compile("-----BEGIN PRIVATE KEY-----([^-]*)-----END PRIVATE KEY-----")
                .matcher(pem)
                .results()
                .toList();
        if (blocks.size() != 1) {
            throw unusable((blocks.isEmpty() ? whatElse(pem) : "holds more than one key") + ". " + remedy(), null);
        }
        try {
            return SigningKey.fromPkcs8(
                    Base64.getMimeDecoder().decode(blocks.getFirst().group(1)));
        } catch (InvalidKeySpecException | IllegalArgumentException e) {
            throw unusable("is not an Ed25519 key: it is of another kind, or damaged. " + remedy(), null);
        }
    }

    private static String whatElse(String pem) {
        if (pem.contains("BEGIN ENCRYPTED PRIVATE KEY")) {
            return "is encrypted, and Belljar asks for no passphrase";
        }
        if (pem.contains("BEGIN OPENSSH PRIVATE KEY")) {
            return "is in OpenSSH's format, not PKCS#8";
        }
        return pem.contains("PUBLIC KEY-----") || pem.contains("BEGIN CERTIFICATE")
                ? "holds only a public key"
                : "is not an Ed25519 key in PKCS#8 PEM";
    }

    private String remedy() {
        return supplied ? MAKE_ONE : "`belljar signing-key rotate` replaces it.";
    }

    private BelljarException unusable(String why, @Nullable Exception cause) {
        return new BelljarException(ErrorCode.UNAVAILABLE, "The signing key " + path + " " + why, cause);
    }
}
