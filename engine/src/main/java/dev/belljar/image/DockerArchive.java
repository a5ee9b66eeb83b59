package dev.belljar.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.Json;
import dev.belljar.sandbox.docker.BuiltReference;
import java.io.ByteArrayInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A built image in Docker's terms: its reference, its labels, and an archive for {@code docker load}. */
public final class DockerArchive {
    public static final String DIGEST_LABEL = "dev.belljar.digest";
    public static final String EXTRAS_LABEL = "dev.belljar.extras";

    private static final String PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

    private DockerArchive() {}

    /** The digest is empty where the image's id is to serve. */
    public static Map<String, String> labels(String digest, Extras extras) {
        return new TreeMap<>(Map.of(DIGEST_LABEL, digest, EXTRAS_LABEL, new String(Json.bytes(extras), UTF_8)));
    }

    /** The root is read twice, since the archive states its one layer's size and hash ahead of it. */
    public static InputStream open(BuiltImage image, Path root) throws IOException {
        Trees.Measure layer;
        try (var first = new Layer(root)) {
            layer = Trees.measure(first);
        }
        byte[] config = config(image, layer.digest());
        String configName =
                Trees.measure(new ByteArrayInputStream(config)).digest().replace("sha256:", "") + ".json";
        var manifest = Json.object().put("Config", configName);
        manifest.putArray("RepoTags").add(BuiltReference.of(image.name()));
        manifest.putArray("Layers").add("layer.tar");
        return new Tar()
                .add("manifest.json", Json.bytes(List.of(manifest)))
                .add(configName, config)
                .add("layer.tar", layer.size(), new Layer(root))
                .open();
    }

    private static byte[] config(BuiltImage image, String layer) {
        var config = Json.object()
                .put("architecture", System.getProperty("os.arch").replace("aarch64", "arm64"))
                .put("os", "linux")
                .put("created", image.built().toString());
        var defaults = config.putObject("config");
        defaults.putArray("Env").add(PATH);
        defaults.putArray("Cmd").add("bash");
        defaults.putPOJO("Labels", labels(image.digest(), image.extras()));
        config.putObject("rootfs").put("type", "layers").putArray("diff_ids").add(layer);
        return Json.bytes(config);
    }

    /** The output of GNU tar, which every machine that can build a root folder has. It fails if tar does. */
    private static final class Layer extends FilterInputStream {
        private final Process tar;

        Layer(Path root) throws IOException {
            this(new ProcessBuilder(
                            "env",
                            "-u",
                            "TAR_OPTIONS",
                            "tar",
                            "--create",
                            "--file=-",
                            "--format=gnu",
                            "--sort=name",
                            "--owner=0",
                            "--group=0",
                            "--numeric-owner",
                            ".")
                    .directory(root.toFile())
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start());
        }

        private Layer(Process tar) {
            super(tar.getInputStream());
            this.tar = tar;
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
            int count = in.read(buffer, offset, length);
            if (count < 0 && tar.onExit().join().exitValue() != 0) {
                throw new IOException("tar could not read all of the image");
            }
            return count;
        }

        @Override
        public void close() {
            tar.destroyForcibly();
        }
    }
}
