package dev.belljar.testing;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A real file system that a test can fill, as another program would. */
public final class SmallDisk implements AutoCloseable {
    private static final String AS_ROOT = System.getProperty("user.name").equals("root") ? "" : "sudo -n ";

    private final Path root;

    private SmallDisk(Path root, String mount) {
        this.root = root;
        Script.run("mkdir -p " + root + "; " + AS_ROOT + "mount " + mount + " " + root + "; " + AS_ROOT + "chmod 1777 "
                + root);
    }

    public static SmallDisk tmpfs(Path at, int mebibytes) {
        return new SmallDisk(at, "-t tmpfs -o nr_inodes=5000,size=" + mebibytes + "m tmpfs");
    }

    /** Its image lies beside it. */
    public static SmallDisk ext4(Path at, int mebibytes) {
        Script.run("/usr/sbin/mkfs.ext4 -q -m 0 " + at + ".img " + mebibytes + "M");
        return new SmallDisk(at, "-o loop " + at + ".img");
    }

    public Path root() {
        return root;
    }

    /** Takes every free block. */
    public void fill() throws IOException {
        var ballast = Files.createDirectories(root.resolve("ballast")).resolve("large");
        for (int chunk : new int[] {1 << 20, 1 << 10}) {
            try (var out = Files.newOutputStream(ballast, CREATE, APPEND)) {
                while (true) {
                    out.write(new byte[chunk]);
                }
            } catch (IOException e) {
                requireFull(e);
            }
            // A journal gives back what it had set aside.
            Script.run("sync -f " + root);
        }
    }

    /** Takes every free inode. */
    public void fillWithNames() throws IOException {
        var folder = Files.createDirectories(root.resolve("ballast"));
        try {
            while (true) {
                Files.createTempFile(folder, null, null);
            }
        } catch (IOException e) {
            requireFull(e);
        }
    }

    /** Gives back what it has taken. */
    public void free() {
        Script.run("rm -r " + root.resolve("ballast"));
    }

    @Override
    public void close() {
        Script.run(AS_ROOT + "umount --lazy " + root);
    }

    private static void requireFull(IOException failure) throws IOException {
        if (!String.valueOf(failure.getMessage()).contains("No space")) {
            throw failure;
        }
    }
}
