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
    private static final Path KEYRING = Path.of("/usr/share/keyrings/debian-archive-keyring.gpg");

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
        boolean installed = Stream.of(System.getenv().getOrDefault("PATH", "").split(":"))
                .anyMatch(folder -> Files.isExecutable(Path.of(folder, "mmdebstrap")));
        if (!installed || !Files.exists(KEYRING)) {
            throw new IOException("it needs mmdebstrap and Debian's keyring. Install them (`sudo apt-get install"
                    + " mmdebstrap debian-archive-keyring`), or build with --backend docker.");
        }
        progress.report("Installing a minimal Debian");
        var options = new ArrayList<>(FakeRoot.ON_THE_HOST);
        options.addAll(List.of("--cap-add", "ALL", "--unsetenv", "TMPDIR"));
        // Under a plain name, since mmdebstrap writes the path into settings that cannot hold every character.
        options.addAll(List.of("--bind", root.resolveSibling("").toString(), "/mnt", "--chdir", files.toString()));
        fakeRoot.run(
                options,
                "sh",
                "-c",
                "umask 022 && exec \"$@\" <sources.list",
                "sh",
                "mmdebstrap",
                "--mode=root",
                "--variant=apt",
                "--format=directory",
                "--skip=chroot/mount",
                "--keyring=" + KEYRING,
                "--aptopt=APT::Sandbox::User \"root\"",
                "--aptopt=Acquire::Retries \"3\"",
                "--aptopt=proxies.conf",
                "--dpkgopt=force-unsafe-io",
                plan.suite(),
                "/mnt/" + root.getFileName(),
                "-");
        install();
    }

    void from(Path toolbox) throws IOException, InterruptedException {
        progress.report("Copying the toolbox");
        // Not hard links: a package may write into a file that is already there.
        fakeRoot.run(FakeRoot.ON_THE_HOST, "cp", "-a", "--reflink=auto", toolbox.toString(), root.toString());
        install();
    }

    private void install() throws IOException, InterruptedException {
        var options = new ArrayList<>(List.of("--bind", root.toString(), "/", "--proc", "/proc", "--dev", "/dev"));
        options.addAll(List.of("--tmpfs", "/run", "--bind", temporary.toString(), "/tmp"));
        options.addAll(List.of("--bind", files.toString(), BuildPlan.FOLDER));
        for (var file : NETWORK_FILES.entrySet()) {
            Files.deleteIfExists(inside(file.getKey()));
            Files.writeString(inside(file.getKey()), file.getValue());
            Files.setPosixFilePermissions(inside(file.getKey()), PosixFilePermissions.fromString("rw-r--r--"));
            options.addAll(List.of("--ro-bind-try", file.getKey(), file.getKey()));
        }
        options.addAll(List.of("--cap-drop", "ALL", "--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER"));
        fakeRoot.run(options, "/usr/bin/env", "-i", "/bin/bash", BuildPlan.SCRIPT);
        Files.delete(inside(BuildPlan.FOLDER));
        // Nothing was synced on the way, and the image must be on the disk before it takes the last good one's name.
        progress.report("Writing it to the disk");
        fakeRoot.run(FakeRoot.ON_THE_HOST, "sync", "--file-system", root.toString());
    }

    private Path inside(String path) {
        return root.resolve(path.substring(1));
    }
}
