package dev.belljar.workspace.versions;

import dev.belljar.store.BlobIntake;
import dev.belljar.store.Blobs;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.path.Warnings;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SeekableByteChannel;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Where a project's current files are: in the store, or in a real folder. The history is in the store either way. */
public interface ProjectHome {
    ProjectKey key();

    /** Refuses a path that is closed by its name alone. */
    void requireReadable(ProjectPath path);

    /** What forbids any version of the path, by its name alone. */
    Optional<Obstacle> writeObstacle(ProjectPath path);

    /** Whether programs on the host would execute it. */
    boolean isProtected(ProjectPath path);

    /** Opens a file that could not be made a version, or refuses for that reason. */
    OpenFile openUnstored(ProjectPath path, Obstacle why);

    /** Until it is closed, nobody sees a commit half carried out. */
    Visit visit();

    /**
     * A file as it was when it was opened, which in a real folder may be later than the walk that found it.
     *
     * @param isSqlite whether it is such a database in a real folder
     */
    record Opened(Node file, ReadableByteChannel content, BooleanSupplier isUnchanged, boolean isSqlite) {}

    interface Visit extends AutoCloseable {
        Page<FileEntry> list(ProjectPath under, ProjectPath after, boolean includeDeleted);

        /** Shows the files as they are at one moment. */
        void look(Consumer<FileTree> viewer);

        Opened open(ProjectPath path, Node file, Blobs.Reading reading) throws IOException;

        /** A whole copy of the file, if it is a SQLite database that a program on the host has open. */
        Optional<FileChannel> snapshot(ProjectPath path, BlobIntake intake) throws IOException;

        /** The same file as it is, without what its side files hold. */
        Optional<SeekableByteChannel> openIfInUse(ProjectPath path) throws IOException;

        /** Empty if it cannot be read. */
        Optional<String> sha256(ProjectPath path, Node file);

        /** Something that is cheaper to get than a file's hash, and changes with it. Empty if there is none. */
        Optional<Long> stamp(ProjectPath path);

        /** Whether something is at the path, or has been. */
        boolean knows(ProjectPath path);

        /**
         * What a real folder has at these paths and above them. Files that the store lacks go into the intake.
         *
         * @param removing those of them that may be removed, or replaced by another kind of thing
         */
        Map<ProjectPath, FoundOnHost> inspect(
                Collection<ProjectPath> paths, Set<ProjectPath> removing, BlobIntake intake);

        /** Whether the link, as the folder stands, would show a program on the host what no run may reach. */
        boolean leadsOut(ProjectPath path, String target);

        /** The commit stands by now, so this only warns. */
        void carryOut(List<PendingWrite> writes, Warnings warnings);

        @Override
        void close();
    }
}
