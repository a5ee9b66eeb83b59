package dev.belljar.workspace.folder;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.belljar.core.ErrorCode;
import dev.belljar.store.BlobIntake;
import dev.belljar.workspace.host.HostFolder;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectLimits;
import dev.belljar.workspace.path.ProjectPath;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.PosixFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** The SQLite and DuckDB databases of a real folder. Each is a main file and its side files, which only go together. */
public record Databases(HostFolder folder, ProjectLimits limits) {
    public static final String WAL = "-wal";
    public static final String JOURNAL = "-journal";

    static final Obstacle IN_USE = new Obstacle(
            ErrorCode.CONFLICT, "a program on the host has the database open", "Close it in that program first.");
    public static final Obstacle UNFINISHED = new Obstacle(
            ErrorCode.CONFLICT,
            "the database has a journal beside it, which would be replayed over other content",
            "Open and close the database once, or delete the journal.");
    private static final Obstacle RESTLESS =
            new Obstacle(ErrorCode.BUSY, "a program on the host writes the database faster than it can be copied", "");

    private static final String SHARED_MEMORY = "-shm";
    private static final List<String> SUFFIXES = List.of(JOURNAL, SHARED_MEMORY, WAL, ".wal");
    private static final int LEAST_PAGE = 512;
    private static final int HEADER = 100;
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    /** The database whose side file it would be, by its name. */
    public static Optional<ProjectPath> of(ProjectPath path) {
        String text = path.toString();
        for (String suffix : SUFFIXES) {
            if (text.endsWith(suffix) && path.name().length() > suffix.length()) {
                return Optional.of(ProjectPath.of(text.substring(0, text.length() - suffix.length())));
            }
        }
        return Optional.empty();
    }

    public static ProjectPath orItself(ProjectPath path) {
        return of(path).orElse(path);
    }

    public static boolean isSharedMemory(ProjectPath side) {
        return side.toString().endsWith(SHARED_MEMORY);
    }

    public static List<ProjectPath> sideFiles(ProjectPath database) {
        return SUFFIXES.stream().map(suffix -> side(database, suffix)).toList();
    }

    public static ProjectPath side(ProjectPath database, String suffix) {
        return ProjectPath.of(database + suffix);
    }

    /** A database is made of whole pages, so most files need no closer look. */
    public static boolean mayBeOne(long size) {
        return size % LEAST_PAGE == 0;
    }

    /** Leaves the channel at its start. */
    public static boolean isSqlite(SeekableByteChannel file) throws IOException {
        boolean is = text(SqliteImage.read(file, 0, HEADER)).startsWith("SQLite format 3\0");
        file.position(0);
        return is;
    }

    /** By its header, or by a side file, since an encrypted one has no header to go by. */
    boolean isOne(ProjectPath path) throws IOException {
        if (regular(path).filter(file -> mayBeOne(file.size())).isEmpty()) {
            return false;
        }
        try (var file = folder.open(path)) {
            boolean is = isSqlite(file) || text(SqliteImage.read(file, 8, 4)).equals("DUCK") || hasSideFiles(path);
            if (is) {
                folder.descriptors().refreshIfStale();
            }
            return is;
        }
    }

    /** Whether it is a database, and a program has it open. */
    boolean isOpenOne(ProjectPath path) throws IOException {
        return isOne(path) && isOpen(path);
    }

    /** Where the system cannot tell, a side file is taken to mean that it is. */
    private boolean isOpen(ProjectPath database) throws IOException {
        return folder.isOpen(database, false).orElseGet(() -> hasSideFiles(database));
    }

    /** Whether the path is a side file of a database that a program has open, or would be one. */
    boolean isSideOfOpenOne(ProjectPath path) throws IOException {
        var database = of(path);
        return database.isPresent() && isOpenOne(database.get());
    }

    /** Why a database cannot be replaced or removed by a commit of these paths. */
    Optional<Obstacle> obstacle(ProjectPath database, Collection<ProjectPath> paths) throws IOException {
        if (isOpen(database)) {
            return Optional.of(IN_USE);
        }
        for (var side : sideFiles(database)) {
            if (!paths.contains(side) && holdsPages(database, side)) {
                return Optional.of(UNFINISHED);
            }
        }
        return Optional.empty();
    }

    /**
     * A copy of a SQLite database as of one commit, in one file. Empty for any other file. No lock is taken, so the
     * program that has it open is never held up.
     */
    Optional<FileChannel> snapshot(ProjectPath path, BlobIntake intake) throws IOException {
        try (var source = folder.open(path)) {
            if (!isSqlite(source)) {
                return Optional.empty();
            }
            var copy = intake.scratchFile();
            try {
                for (var deadline = Instant.now().plus(PATIENCE); !copy(path, source, copy); ) {
                    if (Instant.now().isAfter(deadline)) {
                        throw new Obstacle.Met(RESTLESS);
                    }
                }
                return Optional.of(copy.position(0));
            } catch (IOException | RuntimeException e) {
                copy.close();
                throw e;
            }
        }
    }

    /**
     * A checkpoint may write the main file meanwhile, but only with pages that are in the log, which is read afterwards.
     * That holds until the log starts again, with another header. With no log, the main file must have stayed as it was.
     */
    private boolean copy(ProjectPath path, SeekableByteChannel source, FileChannel copy) throws IOException {
        var before = state(path, source);
        if (source.size() > limits.fileSize().bytes()) {
            throw new Obstacle.Met(Obstacle.tooLarge(limits));
        }
        var _ = copy.truncate(0)
                .transferFrom(source.position(0), 0, limits.fileSize().bytes());
        var image = new SqliteImage(copy, limits);
        try {
            if (regular(side(path, JOURNAL)).isPresent()) {
                try (var journal = folder.open(side(path, JOURNAL))) {
                    image.rollBack(journal);
                }
            }
            if (regular(side(path, WAL)).isPresent()) {
                try (var wal = folder.open(side(path, WAL))) {
                    image.checkpoint(wal);
                }
            }
        } catch (NoSuchFileException e) {
            return false;
        }
        return before.equals(state(path, source));
    }

    private List<Object> state(ProjectPath path, SeekableByteChannel source) throws IOException {
        var wal = header(side(path, WAL));
        return wal.hasRemaining()
                ? List.of(wal)
                : List.of(
                        folder.stat(path).map(HostFolder::stamp),
                        SqliteImage.read(source, 0, HEADER),
                        header(side(path, JOURNAL)));
    }

    private boolean holdsPages(ProjectPath database, ProjectPath side) throws IOException {
        return side.equals(side(database, JOURNAL))
                ? SqliteImage.isHotJournal(header(side))
                : !isSharedMemory(side) && header(side).hasRemaining();
    }

    private ByteBuffer header(ProjectPath side) throws IOException {
        if (regular(side).isEmpty()) {
            return ByteBuffer.allocate(0);
        }
        try (var file = folder.open(side)) {
            return SqliteImage.read(file, 0, SqliteImage.LOG_HEADER);
        } catch (NoSuchFileException e) {
            return ByteBuffer.allocate(0);
        }
    }

    private boolean hasSideFiles(ProjectPath database) {
        return sideFiles(database).stream().anyMatch(side -> regular(side).isPresent());
    }

    private Optional<PosixFileAttributes> regular(ProjectPath path) {
        try {
            return folder.stat(path).filter(PosixFileAttributes::isRegularFile);
        } catch (IOException noFileCanBeThere) {
            return Optional.empty();
        }
    }

    private static String text(ByteBuffer bytes) {
        return ISO_8859_1.decode(bytes).toString();
    }
}
