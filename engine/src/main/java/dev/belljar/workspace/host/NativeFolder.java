package dev.belljar.workspace.host;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.Mode;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectPath;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The calls on a folder that the JDK lacks, for Linux and macOS on x86-64 and arm64. No link is followed. */
@SuppressWarnings("restricted")
public final class NativeFolder implements AutoCloseable {
    public static final String ACL = "system.posix_acl_access";

    static final boolean MAC = System.getProperty("os.name").startsWith("Mac");
    private static final boolean ARM = System.getProperty("os.arch").equals("aarch64");

    private static final int O_DIRECTORY = MAC ? 0x100000 : ARM ? 0x4000 : 0x10000;
    private static final int O_NOFOLLOW = MAC ? 0x100 : ARM ? 0x8000 : 0x20000;
    private static final int O_CLOEXEC = MAC ? 0x1000000 : 0x80000;
    private static final int O_NONBLOCK = 0x800;
    private static final int SYS_RENAMEAT2 = ARM ? 276 : 316;
    private static final int SYS_STATX = ARM ? 291 : 332;
    private static final int STATX_BASIC_STATS = 0x7FF;
    private static final int AT_SYMLINK_NOFOLLOW = MAC ? 0x20 : 0x100;
    private static final int AT_NO_AUTOMOUNT = 0x800;
    private static final int RENAME_NOREPLACE = MAC ? 4 : 1;
    private static final int RENAME_EXCHANGE = 2;
    private static final int F_SETSIG = 10;
    private static final int F_SETLEASE = 1024;
    private static final int F_RDLCK = 0;
    private static final int F_WRLCK = 1;
    private static final int SIGURG = 23;
    private static final int PROC_ALL_PIDS = 1;
    private static final int XATTR_MAX = 1 << 16;

    private static final int ENOENT = 2;
    private static final int EINTR = 4;
    private static final int EAGAIN = 11;
    private static final int EEXIST = 17;
    private static final Set<Integer> UNSUPPORTED = MAC ? Set.of(22, 45) : Set.of(22, 38, 95);

    private static final Linker LINKER = Linker.nativeLinker();
    private static final Map<String, MemorySegment> ADDRESSES = new ConcurrentHashMap<>();
    private static final MethodHandle CALL = link();

    /** Without errno and the lookup of a name, which would cost as much as statx does. */
    private static final class Quick {
        static final MethodHandle SYSCALL = LINKER.downcallHandle(
                LINKER.defaultLookup().findOrThrow("syscall"),
                FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));
    }

    private final Arena arena = Arena.ofConfined();
    private final MemorySegment errno = arena.allocate(Linker.Option.captureStateLayout());
    private final Path root;
    private final ProjectPath path;
    private int descriptor = -1;

    NativeFolder(Path root, ProjectPath path) throws IOException {
        this.root = root;
        this.path = path;
        try {
            descriptor = require(call("open", text(root), O_DIRECTORY | O_CLOEXEC));
            for (String name : path.names()) {
                int inner = require(call("openat", descriptor, text(name), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
                var _ = call("close", descriptor);
                descriptor = inner;
            }
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    private NativeFolder(NativeFolder parent, String name) throws IOException {
        this.root = parent.root;
        this.path = parent.path.child(name);
        try {
            descriptor = require(call("openat", parent.descriptor, text(name), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    NativeFolder enter(String name) throws IOException {
        return new NativeFolder(this, name);
    }

    /** Fills a struct statx for a name, both by their addresses. On Linux alone. Returns whether it could. */
    boolean statx(long name, long result) {
        try {
            long flags = AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT;
            return (long) Quick.SYSCALL.invokeExact(
                            (long) SYS_STATX, (long) descriptor, name, flags, (long) STATX_BASIC_STATS, result)
                    == 0;
        } catch (Throwable e) {
            throw new IllegalStateException("Calling statx failed", e);
        }
    }

    void makeFolder(String name, Mode mode) throws IOException {
        var _ = require(call("mkdirat", descriptor, text(name), mode.bits()));
    }

    public void makeLink(String name, String target) throws IOException {
        var _ = require(call("symlinkat", text(target), descriptor, text(name)));
    }

    String readLink(String name) throws IOException {
        var buffer = arena.allocate(ProjectPath.MAX_BYTES);
        int size = require(call("readlinkat", descriptor, text(name), buffer.address(), buffer.byteSize()));
        try {
            return UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(head(buffer, size)))
                    .toString();
        } catch (CharacterCodingException e) {
            throw new Obstacle.Met(Obstacle.NOT_UTF_8);
        }
    }

    void setOwner(String name, int user, int group) throws IOException {
        var _ = require(call("fchownat", descriptor, text(name), user, group, AT_SYMLINK_NOFOLLOW));
    }

    /** Of its last reading and writing. */
    void setTime(String name, long nanos) throws IOException {
        long seconds = Math.floorDiv(nanos, 1_000_000_000);
        long rest = Math.floorMod(nanos, 1_000_000_000);
        long times = arena.allocateFrom(JAVA_LONG, seconds, rest, seconds, rest).address();
        var _ = require(call("utimensat", descriptor, text(name), times, AT_SYMLINK_NOFOLLOW));
    }

    /** Swaps two names in one step. Returns false, with nothing done, where the file system cannot. */
    public boolean exchange(String one, String other) throws IOException {
        return rename(one, other, RENAME_EXCHANGE);
    }

    /** Likewise for a rename that fails if the new name is taken. */
    public boolean renameIfFree(String from, String to) throws IOException {
        return rename(from, to, RENAME_NOREPLACE);
    }

    /** With set-gid and sticky, which the JDK would clear. */
    void setMode(int bits) throws IOException {
        var _ = require(call("fchmod", descriptor, bits));
    }

    /**
     * Whether any process has the file open, or has it open for writing. Empty where the system cannot tell. This opens
     * and closes the file, so see {@link OwnDescriptors} first.
     */
    Optional<Boolean> isOpen(String name, boolean forWriting) throws IOException {
        if (MAC) {
            return forWriting ? Optional.empty() : isOpenOnMac(name);
        }
        int file = call("openat", descriptor, text(name), O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (file < 0) {
            return file == -EAGAIN ? Optional.of(true) : Optional.empty();
        }
        // The kernel refuses a lease on a file that is open. Whoever opens it during ours has us signalled, and the
        // usual signal would end the JVM.
        int result = call("fcntl", file, F_SETSIG, SIGURG) < 0
                ? -ENOENT
                : call("fcntl", file, F_SETLEASE, forWriting ? F_RDLCK : F_WRLCK);
        var _ = call("close", file);
        // These refuse any lease that their server has not granted them.
        if (result == -EAGAIN && !Files.getFileStore(root).type().matches("nfs.*|cifs|smb.*")) {
            return Optional.of(true);
        }
        return result == 0 ? Optional.of(false) : Optional.empty();
    }

    /** A file's extended attributes, with its ACL, on Linux. */
    public Map<String, byte[]> attributes(String name) {
        var found = new HashMap<String, byte[]>();
        if (!MAC && call("llistxattr", inside(name), 0, 0) > 0) {
            var buffer = arena.allocate(XATTR_MAX);
            byte[] keys = head(buffer, call("llistxattr", inside(name), buffer.address(), XATTR_MAX));
            for (String key : new String(keys, ISO_8859_1).split("\0", -1)) {
                int size = call("lgetxattr", inside(name), bytes(key), buffer.address(), XATTR_MAX);
                if (size >= 0) {
                    found.put(key, head(buffer, size));
                }
            }
        }
        return found;
    }

    /** Returns whether that could be done. */
    public boolean setAttribute(String name, String key, byte[] value) {
        long address = arena.allocateFrom(JAVA_BYTE, value).address();
        return call("lsetxattr", inside(name), bytes(key), address, value.length, 0) == 0;
    }

    public void removeAttribute(String name, String key) {
        if (!MAC) {
            var _ = call("lremovexattr", inside(name), bytes(key));
        }
    }

    @Override
    public void close() {
        try (arena) {
            if (descriptor >= 0) {
                var _ = call("close", descriptor);
            }
        }
    }

    private Optional<Boolean> isOpenOnMac(String name) {
        var file = root;
        for (String each : path.child(name).names()) {
            file = file.resolve(FileNames.toPath(each));
        }
        var pids = arena.allocate(JAVA_INT, 16);
        int size = call("proc_listpidspath", PROC_ALL_PIDS, 0, text(file), 0, pids.address(), pids.byteSize());
        return size < 0 ? Optional.empty() : Optional.of(size > 0);
    }

    private boolean rename(String from, String to, int flag) throws IOException {
        // By its number on Linux, since not every C library has the function.
        int result = MAC
                ? call("renameatx_np", descriptor, text(from), descriptor, text(to), flag)
                : call("syscall", SYS_RENAMEAT2, descriptor, text(from), descriptor, text(to), flag);
        return !UNSUPPORTED.contains(-result) && require(result) == 0;
    }

    private int require(int result) throws IOException {
        return switch (-result) {
            case ENOENT -> throw new NoSuchFileException(path.toString());
            case EEXIST -> throw new FileAlreadyExistsException(path.toString());
            default -> {
                if (result < 0) {
                    var words = MemorySegment.ofAddress(invoke("strerror", -result));
                    throw new FileSystemException(
                            path.toString(), null, words.reinterpret(1024).getString(0));
                }
                yield result;
            }
        };
    }

    /** Returns the function's result, or its errno negated. */
    private int call(String function, long... arguments) {
        while (true) {
            int result = (int) invoke(function, arguments);
            if (result != -1 || errno.get(JAVA_INT, 0) != EINTR || function.equals("close")) {
                return result == -1 ? -errno.get(JAVA_INT, 0) : result;
            }
        }
    }

    private long invoke(String function, long... arguments) {
        var address = ADDRESSES.computeIfAbsent(function, LINKER.defaultLookup()::findOrThrow);
        long[] all = Arrays.copyOf(arguments, 6);
        try {
            return (long) CALL.invokeExact(address, errno, all[0], all[1], all[2], all[3], all[4], all[5]);
        } catch (Throwable e) {
            throw new IllegalStateException("Calling " + function + " failed", e);
        }
    }

    private long inside(String name) {
        return text("/proc/self/fd/" + descriptor + "/" + name);
    }

    private long text(String text) {
        return arena.allocateFrom(text).address();
    }

    /** A URI has a path's own bytes, whatever the locale. */
    private long text(Path file) {
        return bytes(URLDecoder.decode(file.toUri().getRawPath().replace("+", "%2B"), ISO_8859_1));
    }

    private long bytes(String oneInEachCharacter) {
        return arena.allocateFrom(oneInEachCharacter, ISO_8859_1).address();
    }

    private static byte[] head(MemorySegment buffer, int size) {
        return buffer.asSlice(0, Math.max(0, size)).toArray(JAVA_BYTE);
    }

    /** Six registers serve every function here. Only on Linux are some called with variadic arguments. */
    private static MethodHandle link() {
        var shape = FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
        var errno = Linker.Option.captureCallState("errno");
        return MAC
                ? LINKER.downcallHandle(shape, errno)
                : LINKER.downcallHandle(shape, Linker.Option.firstVariadicArg(1), errno);
    }
}
