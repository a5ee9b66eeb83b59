package dev.belljar.attest;

import static dev.belljar.attest.Notary.ACME;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.attest.verify.Statement;
import dev.belljar.config.ReceiptOptions;
import dev.belljar.core.BelljarException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SigningKeyTest {
    @TempDir
    Path scratch;

    @Test
    void theFirstUseMakesOnePrivateKeyAndPublishesItBeforeAnyReceipt() throws Exception {
        try (var notary = new Notary(data());
                var threads = Executors.newFixedThreadPool(4)) {
            assertThat(notary.problems()).isEmpty();
            assertThat(own()).doesNotExist();
            Callable<Object> first = () -> {
                try (var another = new Notary(data())) {
                    another.receipts.requireReady("acme");
                    return true;
                }
            };
            for (var done : threads.invokeAll(List.of(first, first, first, first))) {
                done.get();
            }
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(own())))
                    .isEqualTo("rw-------");
            assertThat(notary.receipts.jwks().findValuesAsText("x")).containsExactly(publicKeyOf(own()));
        }
    }

    @Test
    void rotationKeepsOldReceiptsValidAndAnotherEngineUsesTheNewKeyAtOnce() throws Exception {
        try (var server = new Notary(data());
                var operator = new Notary(data())) {
            var before = server.append(ACME);
            String old = Files.readString(own());
            String kid = operator.receipts.rotate();
            assertThat(server.receipts.jwks().findValuesAsText("kid")).containsExactly(kidOf(before), kid);

            assertThat(kidOf(server.append(ACME))).isEqualTo(kid);
            assertThat(Statement.open(Notary.tree(before), server.keys()).keyId())
                    .isEqualTo(kidOf(before));
            assertThat(Files.readString(own())).isNotEqualTo(old);
            assertThat(server.problems()).isEmpty();
        }
    }

    @Test
    void aRotationThatWasCutShortDoesNoHarm() throws Exception {
        try (var notary = new Notary(data())) {
            String first = kidOf(notary.append(ACME));

            var halfWritten = Files.writeString(data().resolve(Receipts.KEY_FILE + ".new"), "-----BEGIN PRIV");
            assertThat(kidOf(notary.append(ACME))).isEqualTo(first);

            // The file was replaced, and the database never heard of it.
            var unpublished = SigningKey.generate();
            new KeyFile(own(), false).replace(unpublished);
            assertThat(kidOf(notary.append(ACME))).isEqualTo(unpublished.jwk().kid());
            assertThat(halfWritten).doesNotExist();
            assertThat(notary.keys().keys()).hasSize(2);
            assertThat(notary.problems()).isEmpty();
        }
    }

    @Test
    void aDamagedKeyIsNeverReplacedInSilence() throws Exception {
        try (var notary = new Notary(data())) {
            notary.append(ACME);
            Files.writeString(own(), "");
            assertThatThrownBy(() -> notary.receipts.requireReady("acme")).hasMessageContaining("signing-key rotate");
            assertThat(notary.problems()).singleElement().asString().contains(Receipts.KEY_FILE);
            assertThat(own()).isEmptyFile();

            String kid = notary.receipts.rotate();
            assertThat(kidOf(notary.append(ACME))).isEqualTo(kid);
            assertThat(notary.problems()).isEmpty();
        }
    }

    @Test
    void aSuppliedKeySignsIsNeverWrittenAndCanBeReplaced() throws Exception {
        var file = generate("key.pem", "-algorithm ed25519");
        var next = generate("next.pem", "-algorithm ed25519");
        var expected = List.of(publicKeyOf(file), publicKeyOf(next));
        try (var notary = supplied(file)) {
            var before = notary.append(ACME);
            String pem = Files.readString(file);
            assertThatThrownBy(notary.receipts::rotate).hasMessageContainingAll("--signing-key", "never writes it");
            assertThat(file).hasContent(pem);

            Files.writeString(next, "\uFEFFOur key\n" + Files.readString(next).replace("\n", "\r\n"));
            Files.move(next, file, REPLACE_EXISTING);
            assertThat(kidOf(notary.append(ACME))).isNotEqualTo(kidOf(before));
            assertThat(notary.receipts.jwks().findValuesAsText("x")).isEqualTo(expected);
            assertThat(notary.receipts.newestKeyWasSupplied()).isTrue();
            assertThat(notary.problems()).isEmpty();
            assertThat(own()).doesNotExist();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -algorithm ed448                                  | another kind
            -algorithm x25519                                 | another kind
            -algorithm ec -pkeyopt ec_paramgen_curve:P-256    | another kind
            -algorithm ed25519 -aes256 -pass pass:secret      | is encrypted
            -algorithm ed25519 -outform DER                   | PKCS#8 PEM
            """)
    void aKeyOfAnotherKindIsRefusedByName(String options, String reason) throws Exception {
        assertRefused(generate("key.pem", options), reason);
    }

    @Test
    void anUnfitFileIsRefusedByName() throws Exception {
        var file = generate("key.pem", "-algorithm ed25519");
        String pem = Files.readString(file);
        assertRefused(scratch.resolve("missing.pem"), "No such file");
        assertRefused(scratch, "not a regular file");
        for (String mode : List.of("rw-r-----", "rw----r--", "rw-----w-")) {
            Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(mode));
            assertRefused(file, "chmod 600");
        }
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
        assertRefused(Files.write(file, openssl("pkey", "-pubout", "-in", file.toString())), "only a public key");
        assertRefused(Files.writeString(file, pem + pem), "more than one key");
        assertRefused(Files.writeString(file, pem.replaceFirst(".{20}\n-----END", "\n-----END")), "damaged");
    }

    private void assertRefused(Path file, String reason) {
        try (var notary = supplied(file)) {
            assertThatThrownBy(notary.receipts::checkSuppliedKey)
                    .isInstanceOf(BelljarException.class)
                    .hasMessageContainingAll(file.toString(), reason);
            assertThatThrownBy(() -> notary.receipts.requireReady("acme")).hasMessageContaining(reason);
            assertThat(own()).doesNotExist();
        }
    }

    private Path data() {
        return scratch.resolve("data");
    }

    private Path own() {
        return data().resolve(Receipts.KEY_FILE);
    }

    private Notary supplied(Path file) {
        return new Notary(Notary.settings(data()).with(ReceiptOptions.SIGNING_KEY, file.toString()));
    }

    private static String kidOf(Envelope envelope) {
        return envelope.signatures().getFirst().keyid();
    }

    private Path generate(String name, String options) throws Exception {
        var file = scratch.resolve(name);
        var arguments = new ArrayList<>(List.of("genpkey", "-out", file.toString()));
        arguments.addAll(List.of(options.split(" ", -1)));
        openssl(arguments.toArray(String[]::new));
        return file;
    }

    private static String publicKeyOf(Path file) throws Exception {
        byte[] der = openssl("pkey", "-pubout", "-outform", "DER", "-in", file.toString());
        return Base64.getUrlEncoder()
                .withoutPadding()
                .encodeToString(Arrays.copyOfRange(der, der.length - 32, der.length));
    }

    private static byte[] openssl(String... arguments) throws IOException, InterruptedException {
        var command = new ArrayList<>(List.of("openssl"));
        command.addAll(List.of(arguments));
        var process = new ProcessBuilder(command).start();
        byte[] printed = process.getInputStream().readAllBytes();
        String complaint = new String(process.getErrorStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(complaint).isZero();
        return printed;
    }
}
