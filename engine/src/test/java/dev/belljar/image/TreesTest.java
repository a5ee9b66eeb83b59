package dev.belljar.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TreesTest {
    @TempDir
    Path scratch;

    /** Deletes its argument, in a process that can have mounts of its own. */
    static final class Delete {
        public static void main(String[] arguments) throws IOException {
            Trees.delete(Path.of(arguments[0]));
        }
    }

    @Test
    void theDigestFollowsContentNamesModesAndLinksButNotTimesOrPlace() throws IOException {
        var root = tree("one");
        var twin = tree("two");
        Files.setLastModifiedTime(twin.resolve("usr/file"), FileTime.fromMillis(0));
        var digests = new ArrayList<>(List.of(digest(root)));
        assertThat(digest(twin)).isEqualTo(digests.getFirst()).matches("sha256:\\p{XDigit}{64}");

        Files.writeString(root.resolve("usr/file"), "texT");
        digests.add(digest(root));
        Files.setPosixFilePermissions(root.resolve("usr/file"), PosixFilePermissions.fromString("rwxr-xr-x"));
        digests.add(digest(root));
        Files.move(root.resolve("usr/file"), root.resolve("usr/other"));
        digests.add(digest(root));
        Files.delete(root.resolve("link"));
        Files.createSymbolicLink(root.resolve("link"), Path.of("/elsewhere"));
        digests.add(digest(root));
        Files.createDirectory(root.resolve("empty"));
        digests.add(digest(root));
        assertThat(digests).doesNotHaveDuplicates();
    }

    @Test
    void deletingFollowsNoLinkAndOpensClosedFolders() throws IOException {
        var kept = tree("kept");
        var root = tree("root");
        Files.createSymbolicLink(root.resolve("out"), kept);
        Files.setPosixFilePermissions(root.resolve("usr"), PosixFilePermissions.fromString("---------"));
        Trees.delete(root);
        assertThat(root).doesNotExist();
        assertThat(kept.resolve("usr/file")).hasContent("text");
    }

    @Test
    void deletingSparesWhatIsMountedBeneath() throws Exception {
        var kept = tree("kept");
        var root = tree("half built");
        var command = new ArrayList<>(List.of("bwrap", "--unshare-user", "--dev-bind", "/", "/"));
        command.addAll(List.of("--bind", kept.toString(), root.resolve("usr").toString()));
        command.addAll(List.of(System.getProperty("java.home") + "/bin/java", "-cp"));
        command.addAll(List.of(System.getProperty("java.class.path"), Delete.class.getName(), root.toString()));
        var process = new ProcessBuilder(command).redirectErrorStream(true).start();
        assertThat(new String(process.getInputStream().readAllBytes(), UTF_8))
                .contains("something is mounted at " + root.resolve("usr"));
        assertThat(kept.resolve("usr/file")).hasContent("text");
    }

    private Path tree(String name) throws IOException {
        var root = scratch.resolve(name);
        Files.writeString(Files.createDirectories(root.resolve("usr")).resolve("file"), "text");
        Files.createSymbolicLink(root.resolve("link"), Path.of("usr/file"));
        return root;
    }

    private static String digest(Path root) throws IOException {
        return Trees.measure(root).digest();
    }
}
