package dev.belljar.project;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Mode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Optional;
import org.jdbi.v3.core.statement.PreparedBatch;
import org.jdbi.v3.core.statement.StatementContext;

/**
 * @param content empty where there is no file at the path: it was deleted, or is a folder
 * @param folder the mode of the folder that is there. One has versions only from when its mode is not the default
 */
record Version(ProjectPath path, int number, Optional<Content> content, Optional<Mode> folder, Instant createdAt) {
    static final String COLUMNS = "path, version, sha256, size, kind, mode, mode_is_exact, created_at";
    static final String PLACES = "?, ?, ?, ?, ?, ?, ?, ?";

    /** Leaves out the versions of folders, which no tool shows. */
    static final String NO_FOLDER = "COALESCE(kind, '') <> 'folder'";

    /** From a row that begins with {@link #COLUMNS}. */
    static Version read(ResultSet row, StatementContext context) throws SQLException {
        String sha256 = row.getString(3);
        var mode = new Mode(row.getInt(6));
        return new Version(
                ProjectPath.of(row.getString(1)),
                row.getInt(2),
                sha256 == null
                        ? Optional.empty()
                        : Optional.of(new Content(sha256, row.getLong(4), mode, row.getBoolean(7))),
                "folder".equals(row.getString(5)) ? Optional.of(mode) : Optional.empty(),
                Instant.ofEpochMilli(row.getLong(8)));
    }

    /** To a statement that begins with the project and {@link #COLUMNS}. */
    PreparedBatch bind(PreparedBatch batch, ProjectKey key) {
        return batch.bind(0, key.id())
                .bind(1, path.toString())
                .bind(2, number)
                .bind(3, sha256().orElse(null))
                .bind(4, size())
                .bind(
                        5,
                        content.map(_ -> "file")
                                .or(() -> folder.map(_ -> "folder"))
                                .orElse(null))
                .bind(6, mode().map(Mode::bits).orElse(0).intValue())
                .bind(7, content.map(Content::modeIsExact).orElse(true).booleanValue())
                .bind(8, createdAt.toEpochMilli());
    }

    Optional<String> sha256() {
        return content.map(Content::sha256);
    }

    long size() {
        return content.map(Content::size).orElse(0L);
    }

    Optional<Mode> mode() {
        return content.map(Content::mode).or(() -> folder);
    }

    Content requireContent() {
        if (folder.isPresent()) {
            throw History.noFile(path);
        }
        return content.orElseThrow(() -> new BelljarException(
                ErrorCode.NOT_FOUND,
                path.quoted() + " was deleted in version " + number
                        + ". An earlier version can be read or restored; file_versions lists them."));
    }

    FileEntry entry() {
        return new FileEntry(path.toString(), number, size(), sha256().orElse(null), content.isEmpty());
    }

    ChangedFile asChange(boolean existed) {
        var change = content.isEmpty()
                ? ChangedFile.Change.DELETED
                : existed ? ChangedFile.Change.MODIFIED : ChangedFile.Change.CREATED;
        return new ChangedFile(path.toString(), number, size(), sha256().orElse(null), change);
    }
}
