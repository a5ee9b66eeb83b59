package dev.belljar.buildtools;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

/**
 * A step of the build: takes the signatures off jars. A signed jar's manifest has a digest for each class, and every
 * start would read it, needed or not.
 */
final class Unsign {
    private Unsign() {}

    public static void main(String[] jars) throws IOException {
        for (String name : jars) {
            try (var jar = FileSystems.newFileSystem(Path.of(name));
                    var signatures = Files.newDirectoryStream(jar.getPath("META-INF"), "*.{SF,RSA,DSA,EC}")) {
                for (var signature : signatures) {
                    Files.delete(signature);
                }
                var file = jar.getPath(JarFile.MANIFEST_NAME);
                var manifest = new Manifest(new ByteArrayInputStream(Files.readAllBytes(file)));
                manifest.getEntries().clear();
                try (var out = Files.newOutputStream(file)) {
                    manifest.write(out);
                }
            }
        }
    }
}
