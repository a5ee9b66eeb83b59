package dev.belljar.tls;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Certificates;
import dev.belljar.testing.Cli;
import dev.belljar.testing.HaProxy;
import dev.belljar.testing.PgBouncer;
import dev.belljar.testing.Postgres;
import dev.belljar.testing.S3Server;
import dev.belljar.testing.Script;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The command line, on a PostgreSQL and an S3 store as they are usually reached. */
@Tag("cluster")
class StorageTlsTest {
    private static Certificates authority;
    private static Certificates.Issued issued;
    private static String trusting;

    @AutoClose
    private Cli cli;

    @BeforeAll
    static void makeAnAuthority(@TempDir Path scratch) throws Exception {
        authority = new Certificates(scratch);
        issued = authority.issue("storage", Certificates.EC);
        var store = scratch.resolve("authorities.jks");
        try (var out = Files.newOutputStream(store)) {
            authority.trustStore().store(out, "changeit".toCharArray());
        }
        trusting = "-Djavax.net.ssl.trustStore=" + store;
    }

    @BeforeEach
    void open() throws Exception {
        cli = new Cli();
        Files.writeString(cli.scratch().resolve("note.txt"), "kept");
    }

    @Test
    void verifyFullTakesJavasAuthoritiesOrANamedOneAndChecksTheName() throws Exception {
        try (var postgres = new Postgres()) {
            postgres.requireTls(issued.chain(), issued.key());
            String database = postgres.newDatabase();
            String verified = database + "?sslmode=verify-full";
            cli.with("BELLJAR_DATABASE", verified);
            assertRefused("no trusted authority");
            cli.with("BELLJAR_DATABASE", verified + "&sslrootcert=" + authority.root());
            put();
            cli.with("JAVA_OPTS", trusting).with("BELLJAR_DATABASE", verified);
            assertItIsKept();
            cli.with("BELLJAR_DATABASE", database.replace("127.0.0.1", "localhost") + "?sslrootcert=system");
            assertRefused("hostname localhost could not be verified");
            cli.with("BELLJAR_DATABASE", database + "?sslrootcert=system&sslmode=require");
            assertRefused("needs sslmode=verify-full");
        }
    }

    @Test
    void aSchemaIsReachedThroughAStockPgBouncer() throws Exception {
        var postgres = Postgres.shared();
        String database = postgres.newDatabase();
        try (var bouncer = new PgBouncer(postgres);
                var handle = postgres.connect(database)) {
            handle.execute("CREATE SCHEMA mine");
            cli.with("BELLJAR_DATABASE", bouncer.before(database) + "?currentSchema=mine");
            put();
            assertItIsKept();
            assertThat(handle.select("SELECT schemaname FROM pg_tables WHERE tablename = 'accounts'")
                            .mapTo(String.class)
                            .list())
                    .containsExactly("mine");
        }
    }

    @Test
    void s3IsReachedOverTlsOnlyWithATrustedCertificateForItsName() throws Exception {
        var s3 = S3Server.shared();
        var both = cli.scratch().resolve("both.pem");
        Script.run("cat " + issued.chain() + " " + issued.key() + " >" + both);
        int port = HaProxy.freePort();
        String section = HaProxy.relay("s3", "127.0.0.1:" + port + " ssl crt " + both, "127.0.0.1:" + s3.port());
        try (var _ = new HaProxy(cli.scratch(), List.of(), section)) {
            s3.variables().forEach(cli::with);
            cli.with("BELLJAR_BLOBS", s3.newPlace()).with("BELLJAR_S3_ENDPOINT", "https://127.0.0.1:" + port);
            assertRefused("no trusted authority");
            cli.with("JAVA_OPTS", trusting);
            put();
            assertItIsKept();
            cli.with("BELLJAR_S3_ENDPOINT", "https://localhost:" + port);
            assertRefused("for another name");
        }
    }

    private void put() throws Exception {
        var result = cli.run("files", "put", "note.txt");
        assertThat(result.exitCode()).as(result.stderr()).isZero();
    }

    private void assertItIsKept() throws Exception {
        var result = cli.run("files", "cat", "note.txt");
        assertThat(result.stdout()).as(result.stderr()).isEqualTo("kept");
    }

    private void assertRefused(String cause) throws Exception {
        var result = cli.run("files", "put", "note.txt");
        assertThat(result.exitCode()).isNotZero();
        assertThat(result.stderr()).contains(cause).doesNotContain("belljar-test@");
    }
}
