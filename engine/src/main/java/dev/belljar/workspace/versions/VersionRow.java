package dev.belljar.workspace.versions;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Mode;
import dev.belljar.core.Stat.Kind;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectPath;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import org.jdbi.v3.core.statement.PreparedBatch;
import org.jdbi.v3.core.statement.StatementContext;

/**
 * One version of a path.
 *
 * @param node empty where it marks a removal
 * @param folder the mode of the folder that is there, or whose removal it marks
 * @param sandboxOnly whether it is in a real folder's {@code SandboxOnlyLayer}
 */
public record VersionRow(
        ProjectPath path,
        int number,
        Optional<Node> node,
        Optional<Mode> folder,
        boolean sandboxOnly,
        Instant createdAt) {
    static final String COLUMNS =
            "path, version, sha256, size, kind, mode, mode_is_exact, created_at, modified_ns, link_target, sandbox_only";
    static final String PLACES = "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?";

    /** The position of the first parameter or column that follows the project and {@link #COLUMNS}. */
    static final int NEXT = 12;

    /** Leaves out the versions of folders, which no tool shows. */
    static final String NO_FOLDER = "COALESCE(kind, '') NOT IN ('folder', 'removed folder')";

    public static final String EXISTS = "kind IN ('file', 'link', 'folder')";

    private static final String REMOVED_FOLDER = "removed folder";

    /** From a row that begins with {@link #COLUMNS}. */
    static VersionRow read(ResultSet row, StatementContext context) throws SQLException {
        String kind = Objects.toString(row.getString(5), "");
        var mode = new Mode(row.getInt(6));
        boolean isExact = row.getBoolean(7);
        long createdAt = row.getLong(8);
        long modified = row.getLong(9);
        modified = row.wasNull() ? createdAt * 1_000_000 : modified;
        var node = switch (kind) {
            case "file" ->
                new Node(Kind.FILE, Objects.toString(row.getString(3), ""), row.getLong(4), mode, isExact, modified);
            case "folder" -> new Node(Kind.FOLDER, "", 0, mode, isExact, modified);
            case "link" -> Node.link(row.getString(10), modified);
            default -> null;
        };
        return new VersionRow(
                ProjectPath.of(row.getString(1)),
                row.getInt(2),
                Optional.ofNullable(node),
                kind.endsWith("folder") ? Optional.of(mode) : Optional.empty(),
                row.getBoolean(11),
                Instant.ofEpochMilli(createdAt));
    }

    /** To a statement that begins with the project and {@link #COLUMNS}. */
    PreparedBatch bind(PreparedBatch batch, ProjectKey key) {
        return batch.bind(0, key.id())
                .bind(1, path.toString())
                .bind(2, number)
                .bind(3, blob().orElse(null))
                .bind(4, blob().isPresent() ? size() : 0)
                .bind(
                        5,
                        node.map(each -> each.kind().wireName())
                                .or(() -> folder.map(_ -> REMOVED_FOLDER))
                                .orElse(null))
                .bind(
                        6,
                        node.map(Node::mode)
                                .or(() -> folder)
                                .map(Mode::bits)
                                .orElse(0)
                                .intValue())
                .bind(7, node.map(Node::modeIsExact).orElse(true).booleanValue())
                .bind(8, createdAt.toEpochMilli())
                .bindBySqlType(9, node.map(Node::modified).orElse(null), Types.BIGINT)
                .bind(10, linkTarget().orElse(null))
                .bind(11, sandboxOnly);
    }

    VersionRow with(Node other) {
        return new VersionRow(path, number, Optional.of(other), folder.map(_ -> other.mode()), sandboxOnly, createdAt);
    }

    VersionRow at(ProjectPath other) {
        return new VersionRow(other, number, node, folder, sandboxOnly, createdAt);
    }

    /** The hash of its content in the store. */
    Optional<String> blob() {
        return node.filter(Node::isFile).map(Node::content).filter(sha256 -> !sha256.isEmpty());
    }

    /** A file or a link. */
    public Optional<Node> leaf() {
        return node.filter(each -> !each.isFolder());
    }

    Optional<String> linkTarget() {
        return node.filter(Node::isLink).map(Node::content);
    }

    public long size() {
        return node.map(Node::size).orElse(0L);
    }

    /** What a tool can bring back. */
    public Node requireLeaf() {
        if (folder.isPresent()) {
            throw History.noFile(path);
        }
        return node.orElseThrow(() -> new BelljarException(
                ErrorCode.NOT_FOUND,
                path.quoted() + " was deleted in version " + number
                        + ". An earlier version can be read or restored; file_versions lists them."));
    }

    /** What a tool can read. */
    public Node requireFile() {
        var leaf = requireLeaf();
        if (leaf.isLink()) {
            throw Obstacle.isLink(leaf).refusal(path);
        }
        return leaf;
    }

    public FileEntry entry() {
        return new FileEntry(
                path.toString(),
                number,
                size(),
                leaf().map(Node::sha256).orElse(null),
                leaf().isEmpty(),
                linkTarget().orElse(null));
    }

    public ChangedFile asChange(boolean existed) {
        var change = leaf().isEmpty()
                ? ChangedFile.Change.DELETED
                : existed ? ChangedFile.Change.MODIFIED : ChangedFile.Change.CREATED;
        return new ChangedFile(
                path.toString(), number, size(), leaf().map(Node::sha256).orElse(null), change);
    }
}
