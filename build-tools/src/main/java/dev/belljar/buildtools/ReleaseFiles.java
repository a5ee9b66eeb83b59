package dev.belljar.buildtools;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.LocalDate;
import java.util.List;

/** A step of {@code scripts/release}: writes the files that are derived from the code and from its libraries. */
final class ReleaseFiles {
    private ReleaseFiles() {}

    /** The arguments: the release's folder, its date, Maven's repository, and a folder of public authorities. */
    public static void main(String[] arguments) throws IOException, GeneralSecurityException {
        var release = Path.of(arguments[0]);
        var belljar = CommandHelp.belljar();
        var pages = new ManPages(LocalDate.parse(arguments[1]));
        for (var command : belljar.all().toList()) {
            write(release.resolve("share/man/man1", ManPages.name(command) + ".1"), pages.page(command));
        }
        var completions = new Completions(belljar);
        write(release.resolve("share/bash-completion/completions/belljar"), completions.bash());
        write(release.resolve("share/zsh/site-functions/_belljar"), completions.zsh());
        write(release.resolve("share/fish/vendor_completions.d/belljar.fish"), completions.fish());
        write(
                release.resolve("THIRD-PARTY-NOTICES"),
                new Notices(Path.of(arguments[2])).of(list(release.resolve("app/lib"))));
        trustOnly(list(Path.of(arguments[3])), release.resolve("runtime/lib/security/cacerts"));
    }

    /** jlink copies the builder's own list, which may have a company proxy's authority. No user should trust that. */
    private static void trustOnly(List<Path> authorities, Path store) throws IOException, GeneralSecurityException {
        // Unlike PKCS #12, this kind is read without its password, as the JVM does.
        var trusted = KeyStore.getInstance("JKS");
        trusted.load(null, null);
        for (var file : authorities) {
            try (var content = Files.newInputStream(file)) {
                trusted.setCertificateEntry(
                        file.getFileName().toString(),
                        CertificateFactory.getInstance("X.509").generateCertificate(content));
            }
        }
        Files.deleteIfExists(store);
        try (var content = Files.newOutputStream(store)) {
            trusted.store(content, "changeit".toCharArray());
        }
    }

    private static List<Path> list(Path folder) throws IOException {
        try (var files = Files.list(folder)) {
            return files.sorted().toList();
        }
    }

    private static void write(Path file, String text) throws IOException {
        Files.createDirectories(file.resolveSibling(""));
        Files.writeString(file, text);
    }
}
