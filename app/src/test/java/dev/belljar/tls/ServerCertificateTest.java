package dev.belljar.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.config.Settings;
import dev.belljar.config.TlsOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.testing.Certificates;
import dev.belljar.testing.Script;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.UUID;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerCertificateTest {
    private static Certificates authority;

    @BeforeAll
    static void makeAnAuthority(@TempDir Path scratch) throws Exception {
        authority = new Certificates(scratch);
        authority.issue("other", Certificates.EC);
        authority.issue("edwards", "ed25519");
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
        rsa:2048; cat privkey.pem; BEGIN PRIVATE
        rsa:2048; openssl pkey -traditional <privkey.pem; BEGIN RSA PRIVATE
        ec -pkeyopt ec_paramgen_curve:P-256; openssl pkey -traditional <privkey.pem; BEGIN EC PRIVATE
        ec -pkeyopt ec_paramgen_curve:P-384; openssl ecparam -name secp384r1 && openssl ec <privkey.pem; EC PARAMETERS
        ed25519; cat privkey.pem fullchain.pem | sed 's/$/\\r/'; CERTIFICATE
        """)
    void theUsualFormsOfKeyAreRead(String kind, String write, String mark) throws Exception {
        var issued = authority.issue(UUID.randomUUID().toString(), kind);
        Script.run("cd " + issued.folder() + "; (" + write + ") >key; mv key privkey.pem");
        assertThat(issued.key()).content().contains(mark);
        assertThat(ServerCertificate.in(settings(issued))).isPresent();
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
        cp ../other/privkey.pem .; --tls-key; is not the key of the first certificate
        cp ../edwards/privkey.pem .; --tls-key; is not the key of the first certificate
        cat ../ca.pem fullchain.pem >x && mv x fullchain.pem; --tls-key; is not the key of the first certificate
        cp fullchain.pem privkey.pem; --tls-key; holds no private key
        cat ../other/privkey.pem >>privkey.pem; --tls-key; more than one
        openssl pkey -aes128 -passout pass:word <privkey.pem >x && mv x privkey.pem; --tls-key; is encrypted
        openssl ec -aes128 -passout pass:word <privkey.pem >x && mv x privkey.pem; --tls-key; is encrypted
        rm privkey.pem; --tls-key; cannot be read
        cp privkey.pem fullchain.pem; --tls-cert; holds no certificate
        truncate -s -40 fullchain.pem; --tls-cert; cut short
        sed -i 3d fullchain.pem; --tls-cert; damaged
        rm fullchain.pem && mkfifo fullchain.pem; --tls-cert; not a regular file
        """)
    void aBadPairIsRefusedByFileAndCause(String spoil, String flag, String cause) throws Exception {
        var issued = authority.issue(UUID.randomUUID().toString(), Certificates.EC);
        String secret = Files.readAllLines(issued.key()).get(2);
        Script.run("cd " + issued.folder() + "; " + spoil);
        assertThatThrownBy(() -> ServerCertificate.in(settings(issued)))
                .isInstanceOf(BelljarException.class)
                .hasMessageStartingWith(flag + " " + issued.folder())
                .hasMessageContaining(cause)
                .hasMessageNotContaining(secret);
    }

    @Test
    void oneFlagWithoutTheOtherIsRefused() {
        assertThat(ServerCertificate.in(Settings.defaults())).isEmpty();
        assertThatThrownBy(() -> ServerCertificate.in(Settings.defaults().with(TlsOptions.KEY, "key.pem")))
                .hasMessageContaining("Give both");
    }

    @Test
    void aRenewalCountsOnlyOnceItIsWholeAndAtRest() throws Exception {
        var live = authority.issue("live", Certificates.EC);
        var next = authority.issue("next", Certificates.EC);
        String chain = Files.readString(next.chain());
        var certificate = ServerCertificate.in(settings(live)).orElseThrow();
        var renewals = new ArrayList<SSLContext>();
        Runnable look = () -> certificate.lookForRenewal(renewals::add);

        Files.writeString(live.chain(), chain);
        look.run();
        look.run();
        assertThat(renewals).as("with the old key").isEmpty();

        Files.delete(live.key());
        look.run();
        look.run();
        Files.copy(next.key(), live.key());
        Files.writeString(live.chain(), chain.substring(0, chain.length() - 100));
        look.run();
        look.run();
        assertThat(renewals).as("with half an intermediate").isEmpty();

        Files.writeString(live.chain(), chain.substring(0, chain.lastIndexOf("-----BEGIN")));
        look.run();
        Files.writeString(live.chain(), chain);
        look.run();
        assertThat(renewals).as("while it changes").isEmpty();
        look.run();
        look.run();
        assertThat(renewals).hasSize(1);
    }

    private static Settings settings(Certificates.Issued issued) {
        return Settings.defaults()
                .with(TlsOptions.CERT, issued.chain().toString())
                .with(TlsOptions.KEY, issued.key().toString());
    }
}
