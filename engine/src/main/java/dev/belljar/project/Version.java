package dev.belljar.project;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Optional;
import org.jdbi.v3.core.statement.PreparedBatch;
import org.jdbi.v3.core.statement.StatementContext;

/** @param content empty where the version marks a deletion */
record Version(ProjectPath path, int number, Optional<Content> content, Instant createdAt) {
    static final String COLUMNS = "path, version, sha256, size, executable, created_at";

    /** From a row that begins with {@link #COLUMNS}. */
    static Version read(ResultSet row, StatementContext context) throws SQLException {
        String sha256 = row.getString(3);
        return new Version(
                ProjectPath.of(row.getString(1)),
                row.getInt(2),
                sha256 == null ? Optional.empty() : Optional.of(new Content(sha256, row.getLong(4), row.getBoolean(5))),
                Instant.ofEpochMilli(row.getLong(6)));
    }

    /** To a statement that begins with the project and {@link #COLUMNS}. */
    PreparedBatch bind(PreparedBatch batch, ProjectKey key) {
        return batch.bind(0, key.id())
                .bind(1, path.toString())
                .bind(2, number)
                .bind(3, sha256().orElse(null))
                .bind(4, size())
                .bind(5, executable())
                .bind(6, createdAt.toEpochMilli());
    }

    Optional<String> sha256() {
        return content.map(Content::sha256);
    }

    long size() {
        return content.map(Content::size).orElse(0L);
    }

    boolean executable() {
        return content.map(Content::executable).orElse(false);
    }

    Content requireContent() {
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
