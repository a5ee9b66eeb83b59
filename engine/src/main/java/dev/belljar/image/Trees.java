package dev.belljar.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.belljar.core.Sha256;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.List;
import java.util.regex.Pattern;

/** Work on a whole root folder. No link is followed. */
final class Trees {
    private static final Path MOUNTS = Path.of("/proc/self/mounts");
    private static final Pattern ESCAPE = Pattern.compile("\\\\([0-7]{3})");

    record Measure(String digest, long size) {}

    private Trees() {}

    /** The digest covers each entry's path, kind, mode and content. Times and owners are no part of it. */
    static Measure measure(Path root) throws IOException {
        try (var walk = Files.walk(root)) {
            var entries = walk.skip(1).sorted().toList().parallelStream()
                    .map(path -> describe(root, path))
                    .toList();
            var whole = Sha256.start();
            entries.forEach(entry -> whole.update(entry.digest().getBytes(UTF_8)));
            return new Measure(
                    text(whole), entries.stream().mapToLong(Measure::size).sum());
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    static Measure measure(InputStream content) throws IOException {
        var digest = Sha256.start();
        long size = content.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
        return new Measure(text(digest), size);
    }

    /** Refuses a folder with a mount beneath it: what lies there belongs to whoever mounted it. */
    static void delete(Path folder) throws IOException {
        var real = folder.resolveSibling("").toRealPath().resolve(folder.getFileName());
        for (String line : Files.exists(MOUNTS) ? lines(MOUNTS) : List.<String>of()) {
            String point = ESCAPE.matcher(line.split(" ", -1)[1])
                    .replaceAll(code -> "\\" + (char) Integer.parseInt(code.group(1), 8));
            if ((point + "/").startsWith(real + "/")) {
                throw new IOException("something is mounted at " + point);
            }
        }
        deleteBeneath(real);
    }

    private static List<String> lines(Path file) throws IOException {
        return new String(Files.readAllBytes(file), UTF_8).lines().toList();
    }

    private static void deleteBeneath(Path path) throws IOException {
        if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
            // A half-installed package may leave a folder that is closed even to its owner.
            Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
            try (var children = Files.newDirectoryStream(path)) {
                for (var child : children) {
                    deleteBeneath(child);
                }
            }
        }
        Files.deleteIfExists(path);
    }

    private static Measure describe(Path root, Path path) {
        try {
            var file = Files.readAttributes(path, PosixFileAttributes.class, NOFOLLOW_LINKS);
            String what = file.isDirectory() ? "folder" : "other";
            if (file.isSymbolicLink()) {
                what = "link " + Files.readSymbolicLink(path);
            } else if (file.isRegularFile()) {
                try (var content = Files.newInputStream(path)) {
                    what = "file " + measure(content).digest();
                }
            }
            return new Measure(
                    root.relativize(path) + "\0" + PosixFilePermissions.toString(file.permissions()) + what + "\0",
                    file.isRegularFile() ? file.size() / (int) Files.getAttribute(path, "unix:nlink") : 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String text(MessageDigest digest) {
        return "sha256:" + Sha256.finish(digest);
    }
}
