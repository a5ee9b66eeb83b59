package dev.belljar.workspace.host;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;

import dev.belljar.core.Mode;
import dev.belljar.core.Sha256;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectPath;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * A real folder, reached one name at a time through open descriptors, so that no link leads out of it, not even one
 * that appears meanwhile. For one thread. What is in the way is thrown as {@link Obstacle.Met}.
 */
public final class HostFolder implements AutoCloseable {
    public static final Path ITSELF = Path.of(".");

    /** That of FAT. */
    public static final Duration COARSEST_TICK = Duration.ofSeconds(2);

    /** Of a folder that is to be removed. */
    private static final int MAX_CHILDREN = 1_000_000;

    private record Level(ProjectPath path, Path real, SecureDirectoryStream<Path> stream) {}

    /** From the root down to the folder last used, since the next path is usually near. */
    private final Deque<Level> levels = new ArrayDeque<>();

    /** By identity, which also finds them under a hard link or a second mount. */
    private final Set<Object> ownFiles = new HashSet<>();

    private final Deque<ProjectPath> made = new ArrayDeque<>();
    private final OwnDescriptors descriptors = new OwnDescriptors();
    private final ByteBuffer buffer = ByteBuffer.allocate(1 << 16);

    @SuppressWarnings("StreamResourceLeak")
    public // Closed with the levels.
    HostFolder(Path root, List<Path> own) throws IOException {
        own.forEach(file -> fileKey(file).ifPresent(ownFiles::add));
        var stream = Files.newDirectoryStream(root);
        if (!(stream instanceof SecureDirectoryStream<Path> secure)) {
            stream.close();
            throw new IOException("this system cannot open files without following links");
        }
        levels.add(new Level(ProjectPath.ROOT, root, secure));
    }

    /** The stream is good until another folder is asked for. */
    public SecureDirectoryStream<Path> enter(ProjectPath folder) throws IOException {
        return descend(folder, false).stream();
    }

    public SecureDirectoryStream<Path> enterOrMake(ProjectPath folder) throws IOException {
        return descend(folder, true).stream();
    }

    /** Makes a folder, unless something is there, with this mode under the umask. */
    public void make(ProjectPath path, Mode mode) throws IOException {
        var _ = enterOrMake(path.parent());
        try (var around = natively(path.parent())) {
            around.makeFolder(path.name(), mode);
        } catch (FileAlreadyExistsException e) {
            return;
        }
        made.push(path);
        giveToOwner(path);
        flush(path.parent());
    }

    /** What is at the path, without a file's hash. */
    public Optional<Node> node(ProjectPath path) throws IOException {
        var found = stat(path).orElse(null);
        if (found == null || found.isRegularFile()) {
            return Optional.ofNullable(found).map(HostFolder::file);
        }
        if (found.isDirectory()) {
            return Optional.of(Node.folder(mode(found), modifiedNanos(found)));
        }
        if (!found.isSymbolicLink()) {
            throw new Obstacle.Met(Obstacle.SPECIAL);
        }
        try (var parent = natively(path.parent())) {
            return Optional.of(Node.link(parent.readLink(path.name()), modifiedNanos(found)));
        }
    }

    /** The {@link Node#identity} of what is at the path. */
    public String identity(ProjectPath path) throws IOException {
        var node = node(path);
        return node.filter(Node::isFile).isPresent() ? sha256(path) : Node.identity(node);
    }

    /** Of the thing itself, even a link. Empty if there is nothing. */
    public Optional<PosixFileAttributes> stat(ProjectPath path) throws IOException {
        try {
            return Optional.of(stat(enter(path.parent()), name(path)));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    /** Like {@link #stat(ProjectPath)}, where only a regular file will do. */
    public Optional<PosixFileAttributes> statFile(ProjectPath path) throws IOException {
        var found = stat(path);
        if (found.isPresent() && !found.get().isRegularFile()) {
            throw new Obstacle.Met(found.get().isDirectory() ? Obstacle.IS_FOLDER : Obstacle.NOT_REGULAR);
        }
        return found;
    }

    /** Opens a regular file. Opening a FIFO would wait for ever. */
    public SeekableByteChannel open(ProjectPath path) throws IOException {
        var file = requireFile(path);
        var parent = enter(path.parent());
        return descriptors.open(file.fileKey(), () -> parent.newByteChannel(name(path), Set.of(READ, NOFOLLOW_LINKS)));
    }

    public PosixFileAttributes requireFile(ProjectPath path) throws IOException {
        return statFile(path).orElseThrow(() -> new NoSuchFileException(path.toString()));
    }

    /** Whether any program has the file open, or has it open for writing. Empty where the system cannot tell. */
    public Optional<Boolean> isOpen(ProjectPath path, boolean forWriting) throws IOException {
        if (stat(path).filter(PosixFileAttributes::isSymbolicLink).isPresent()) {
            return Optional.of(false);
        }
        var file = requireFile(path).fileKey();
        if (descriptors.isOpen(file)) {
            descriptors.refresh();
        }
        if (descriptors.isOpen(file)) {
            return Optional.of(!forWriting || descriptors.isOpenForWriting(file));
        }
        try (var parent = natively(path.parent())) {
            return parent.isOpen(path.name(), forWriting);
        }
    }

    public OwnDescriptors descriptors() {
        return descriptors;
    }

    public NativeFolder natively(ProjectPath folder) throws IOException {
        return new NativeFolder(levels.getFirst().real(), folder);
    }

    /** By path, so only as a hint. The names are those of the JDK's view "unix". */
    public int number(ProjectPath path, String attribute) throws IOException {
        return (Integer) Files.getAttribute(real(path), "unix:" + attribute, NOFOLLOW_LINKS);
    }

    public Instant changedAt(ProjectPath path) throws IOException {
        return ((FileTime) Files.getAttribute(real(path), "unix:ctime", NOFOLLOW_LINKS)).toInstant();
    }

    public void setTime(ProjectPath path, long nanos) throws IOException {
        try (var parent = natively(path.parent())) {
            parent.setTime(path.name(), nanos);
        }
    }

    /** A folder keeps its set-gid and sticky bits. */
    public void setFolderMode(ProjectPath path, Mode mode) throws IOException {
        int old = number(path, "mode");
        if (!new Mode(old).equals(mode)) {
            try (var folder = natively(path)) {
                folder.setMode((old & 03000) | mode.bits());
            }
        }
    }

    public String sha256(ProjectPath path) throws IOException {
        var digest = Sha256.start();
        try (var content = open(path)) {
            // Not to the end, which a growing file may never have.
            for (long missing = content.size(); missing > 0 && content.read(buffer.clear()) > 0; ) {
                missing -= buffer.position();
                digest.update(buffer.flip());
            }
        }
        return Sha256.finish(digest);
    }

    public long stamp(ProjectPath path) throws IOException {
        var found = Files.readAttributes(real(path), "unix:ino,size,ctime,lastModifiedTime", NOFOLLOW_LINKS);
        return found.get("ino") instanceof Long inode
                        && found.get("size") instanceof Long size
                        && found.get("lastModifiedTime") instanceof FileTime modified
                        && found.get("ctime") instanceof FileTime changed
                ? StatHash.of(
                        inode, size, modified.to(TimeUnit.NANOSECONDS), changed.to(TimeUnit.NANOSECONDS), Instant.now())
                : StatHash.NONE;
    }

    public boolean isEmpty() throws IOException {
        try (var entries = enter(ProjectPath.ROOT).newDirectoryStream(ITSELF)) {
            return !entries.iterator().hasNext();
        } catch (DirectoryIteratorException e) {
            throw e.getCause();
        }
    }

    /** Takes back the folders that this made, as far as nothing is in them. */
    public void removeEmptyMade() {
        made.removeIf(folder -> {
            try {
                enter(folder.parent()).deleteDirectory(name(folder));
                return true;
            } catch (IOException e) {
                return false;
            }
        });
    }

    /** Returns once the folder's names are on disk. */
    public void flush(ProjectPath folder) throws IOException {
        flush(enter(folder));
    }

    @Override
    public void close() throws IOException {
        while (!levels.isEmpty()) {
            levels.removeLast().stream().close();
        }
    }

    public static Path name(ProjectPath path) {
        return path.equals(ProjectPath.ROOT) ? ITSELF : FileNames.toPath(path.name());
    }

    public static PosixFileAttributeView attributes(SecureDirectoryStream<Path> folder, Path name) {
        return folder.getFileAttributeView(name, PosixFileAttributeView.class, NOFOLLOW_LINKS);
    }

    public static Mode mode(PosixFileAttributes found) {
        return Mode.of(found.permissions());
    }

    public static Node file(PosixFileAttributes found) {
        return Node.file("", found.size(), mode(found), modifiedNanos(found));
    }

    public static void setMode(SecureDirectoryStream<Path> folder, Path name, Mode mode) throws IOException {
        var attributes = attributes(folder, name);
        if (!attributes.readAttributes().permissions().equals(mode.permissions())) {
            attributes.setPermissions(mode.permissions());
        }
    }

    public static long modifiedNanos(BasicFileAttributes file) {
        return file.lastModifiedTime().to(TimeUnit.NANOSECONDS);
    }

    public static boolean isUnchanged(Optional<PosixFileAttributes> before, Optional<PosixFileAttributes> after) {
        return before.map(HostFolder::stamp).equals(after.map(HostFolder::stamp));
    }

    /** What root makes in someone's folder is theirs, or they could not edit it. */
    public void giveToOwner(ProjectPath path) throws IOException {
        int owner = number(path.parent(), "uid");
        if (owner != 0 && number(path, "uid") == 0) {
            try (var parent = natively(path.parent())) {
                parent.setOwner(path.name(), owner, number(path.parent(), "gid"));
            }
        }
    }

    public List<ProjectPath> children(ProjectPath folder) throws IOException {
        var children = new ArrayList<ProjectPath>();
        try (var entries = enter(folder).newDirectoryStream(ITSELF)) {
            for (var entry : entries) {
                if (children.size() == MAX_CHILDREN) {
                    throw new Obstacle.Met(Obstacle.IS_FOLDER);
                }
                children.add(folder.child(FileNames.toText(entry)));
            }
        } catch (DirectoryIteratorException e) {
            throw new IOException(e.getMessage(), e);
        }
        return children;
    }

    private Path real(ProjectPath path) throws IOException {
        return descend(path.parent(), false).real().resolve(name(path));
    }

    private static Optional<Object> fileKey(Path file) {
        try {
            return Optional.ofNullable(
                    Files.readAttributes(file, BasicFileAttributes.class).fileKey());
        } catch (IOException missingOrClosed) {
            return Optional.empty();
        }
    }

    public static List<Object> stamp(PosixFileAttributes file) {
        return List.of(Objects.toString(file.fileKey()), file.size(), file.lastModifiedTime());
    }

    private static void flush(SecureDirectoryStream<Path> folder) throws IOException {
        try (var channel = (FileChannel) folder.newByteChannel(ITSELF, Set.of(READ))) {
            channel.force(true);
        }
    }

    private PosixFileAttributes stat(SecureDirectoryStream<Path> folder, Path name) throws IOException {
        var found = attributes(folder, name).readAttributes();
        if (!ownFiles.isEmpty() && ownFiles.contains(found.fileKey())) {
            throw new Obstacle.Met(Obstacle.OWN);
        }
        return found;
    }

    private Level descend(ProjectPath folder, boolean make) throws IOException {
        while (!levels.getLast().path().holds(folder)) {
            levels.removeLast().stream().close();
        }
        while (!levels.getLast().path().equals(folder)) {
            var above = levels.getLast();
            var path = above.path().child(folder.names().get(levels.size() - 1));
            var name = name(path);
            if (make && stat(path).isEmpty()) {
                make(path, Mode.FOLDER);
            }
            var found = stat(above.stream(), name);
            if (!found.isDirectory()) {
                throw new Obstacle.Met(
                        found.isSymbolicLink() ? Obstacle.beneathLink(path) : Obstacle.beneathFile(path));
            }
            levels.add(new Level(
                    path, above.real().resolve(name), above.stream().newDirectoryStream(name, NOFOLLOW_LINKS)));
        }
        return levels.getLast();
    }
}
