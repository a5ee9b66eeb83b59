package dev.belljar.image;

import dev.belljar.core.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Makes a root folder with no Docker and no privilege. */
final class RootBuilder {
    /** The build sees the machine's own of these, and the image gets this text. */
    private static final Map<String, String> NETWORK_FILES = Map.of(
            "/etc/resolv.conf", "",
            "/etc/hostname", "belljar\n",
            "/etc/hosts", "127.0.0.1 localhost\n::1 localhost\n");

    private final BuildPlan plan;
    private final Path root;
    private final Path files;
    private final Path temporary;
    private final Progress progress;
    private final FakeRoot fakeRoot;

    /** @param scratch a private folder, which the caller removes */
    RootBuilder(BuildPlan plan, Path root, Path scratch, Progress progress) throws IOException {
        this.plan = plan;
        this.root = root;
        this.files = scratch.resolve("files");
        this.temporary = Files.createDirectory(scratch.resolve("tmp"));
        this.progress = progress;
        this.fakeRoot = new FakeRoot(scratch, progress);
        for (var file : plan.files().entrySet()) {
            var path = files.resolve(file.getKey());
            Files.createDirectories(path.resolveSibling(""));
            Files.write(path, file.getValue());
        }
    }

    void fromDebian() throws IOException, InterruptedException {
        if (!isInstalled("apt-get") || !isInstalled("dpkg-deb")) {
            throw new IOException("it needs the programs apt-get and dpkg-deb, to fetch Debian. Install the packages"
                    + " apt and dpkg, or build and run with --backend docker.");
        }
        progress.report("Installing a minimal Debian");
        for (String script : List.of("unpack.sh", "install.sh")) {
            Files.writeString(files.resolve(script), Recipe.resource("bootstrap/" + script));
        }
        Files.writeString(files.resolve("keys.asc"), Recipe.resource("bootstrap/" + plan.suite() + ".asc"));
        Files.createDirectory(root);
        var options = new ArrayList<>(FakeRoot.ON_THE_HOST);
        // Under plain names, since apt's settings cannot hold every character.
        options.addAll(List.of("--bind", temporary.toString(), "/tmp", "--unsetenv", "TMPDIR", "--chdir", "/"));
        options.addAll(List.of("--bind", root.toString(), "/tmp/root", "--bind", files.toString(), "/tmp/files"));
        fakeRoot.run(options, "bash", "/tmp/files/unpack.sh");
        runInside(BuildPlan.FOLDER + "/install.sh");
        install();
    }

    void from(Path toolbox) throws IOException, InterruptedException {
        progress.report("Copying the toolbox");
        // Not hard links: a package may write into a file that is already there.
        fakeRoot.run(FakeRoot.ON_THE_HOST, "cp", "-a", "--reflink=auto", toolbox.toString(), root.toString());
        install();
    }

    private void install() throws IOException, InterruptedException {
        runInside(BuildPlan.SCRIPT);
        Files.delete(inside(BuildPlan.FOLDER));
        // Nothing was synced on the way, and the image must be on the disk before it takes the last good one's name.
        progress.report("Writing it to the disk");
        fakeRoot.run(FakeRoot.ON_THE_HOST, "sync", "--file-system", root.toString());
    }

    private void runInside(String script) throws IOException, InterruptedException {
        var options = new ArrayList<>(List.of("--bind", root.toString(), "/", "--proc", "/proc", "--dev", "/dev"));
        options.addAll(List.of("--tmpfs", "/run", "--bind", temporary.toString(), "/tmp"));
        options.addAll(List.of("--bind", files.toString(), BuildPlan.FOLDER));
        for (var file : NETWORK_FILES.entrySet()) {
            Files.deleteIfExists(inside(file.getKey()));
            Files.writeString(inside(file.getKey()), file.getValue());
            Files.setPosixFilePermissions(inside(file.getKey()), PosixFilePermissions.fromString("rw-r--r--"));
            options.addAll(List.of("--ro-bind-try", file.getKey(), file.getKey()));
        }
        // For a package that writes to a read-only file. The toolbox has none, so it builds where AppArmor denies
        // these.
        options.addAll(List.of("--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER"));
        fakeRoot.run(options, "/usr/bin/env", "-i", "/bin/bash", script);
    }

    private static boolean isInstalled(String program) {
        return Stream.of(System.getenv().getOrDefault("PATH", "").split(":"))
                .anyMatch(folder -> Files.isExecutable(Path.of(folder, program)));
    }

    private Path inside(String path) {
        return root.resolve(path.substring(1));
    }
}
