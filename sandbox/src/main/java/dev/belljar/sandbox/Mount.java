package dev.belljar.sandbox;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The mount policy: all that a sandbox has besides its read-only image and its devices. A native guest makes these mounts
 * itself. Where it cannot, bubblewrap or the engine is asked for the same.
 *
 * @param scratch the caps of a {@link Kind#SCRATCH}
 */
public record Mount(Kind kind, String path, Limits.@Nullable Scratch scratch) {
    private static final int READ_ONLY = 1;
    private static final int NO_SUID = 2;
    private static final int NO_DEVICES = 4;
    private static final int NO_EXEC = 8;
    private static final int BIND = 0x1000;

    /** Where a sandbox has this scratch folder, {@link #ALIAS} is a link to it: models know that name from elsewhere. */
    public static final String WORK = "/work";

    public static final String ALIAS = "/mnt/data";

    /** As the last scratch folder, it is a layer over the whole image: see guest/belljar_guest/layer.py. */
    public static final String ROOT = "/";

    public enum Kind {
        PROC,
        MASKED_FILE,
        MASKED_FOLDER,
        TERMINALS,
        /** The only kind that can be written to. */
        SCRATCH
    }

    /** The arguments of mount(2). */
    record Call(String source, String path, String type, int flags, String options) {}

    private static final List<Mount> KERNEL = Stream.of(
                    new Mount(Kind.PROC, "/proc", null),
                    // It would list the keys of the host user that the sandbox runs as.
                    new Mount(Kind.MASKED_FILE, "/proc/keys", null),
                    // These are the host's, and anyone may write to them.
                    new Mount(Kind.MASKED_FOLDER, "/proc/pressure", null),
                    new Mount(Kind.TERMINALS, "/dev/pts", null))
            .filter(mount -> !mount.path.startsWith("/proc/") || Files.exists(Path.of(mount.path)))
            .toList();

    /** In the order in which they are made. */
    public static List<Mount> of(Limits limits) {
        return Stream.concat(
                        KERNEL.stream(),
                        limits.scratch().stream().map(each -> new Mount(Kind.SCRATCH, each.path(), each)))
                .toList();
    }

    public static boolean hasWork(Limits limits) {
        return isScratch(WORK, limits);
    }

    public static boolean isScratch(String path, Limits limits) {
        return limits.scratch().stream().anyMatch(scratch -> scratch.path().equals(path));
    }

    /** Of a scratch folder, which is a tmpfs. */
    public String options(boolean withInodes) {
        var caps = Objects.requireNonNull(scratch);
        return "mode=1777,size=" + caps.size().bytes() + (withInodes ? ",nr_inodes=" + caps.inodes() : "");
    }

    Call call() {
        return switch (kind) {
            case PROC -> new Call("proc", path, "proc", NO_SUID | NO_DEVICES | NO_EXEC, "");
            case MASKED_FILE -> new Call("/dev/null", path, "", BIND, "");
            case MASKED_FOLDER -> new Call("tmpfs", path, "tmpfs", READ_ONLY, "");
            case TERMINALS ->
                new Call("devpts", path, "devpts", NO_SUID | NO_EXEC, "newinstance,ptmxmode=0666,mode=0620,max=64");
            case SCRATCH -> new Call("tmpfs", path, "tmpfs", NO_SUID | NO_DEVICES, options(true));
        };
    }
}
