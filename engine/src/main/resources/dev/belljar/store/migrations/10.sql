-- All that a path can hold. The kind is 'file', 'folder' or 'link', and null where a version marks a deletion. Only a
-- file has a sha256, and only a link a link_target. Where modified_ns is null, created_at stands for it.
--
-- The mode is the nine permission bits. One that is not exact is only a default: a file that the version replaces
-- keeps its own, and a new one gets it under the host's umask. It becomes exact when the file is replaced in its turn.
ALTER TABLE versions ADD COLUMN kind TEXT DEFAULT 'file';
ALTER TABLE versions ADD COLUMN mode INTEGER NOT NULL DEFAULT 420;
ALTER TABLE versions ADD COLUMN mode_is_exact BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE versions ADD COLUMN modified_ns BIGINT;
ALTER TABLE versions ADD COLUMN link_target TEXT;

ALTER TABLE files ADD COLUMN kind TEXT DEFAULT 'file';
ALTER TABLE files ADD COLUMN mode INTEGER NOT NULL DEFAULT 420;
ALTER TABLE files ADD COLUMN mode_is_exact BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE files ADD COLUMN modified_ns BIGINT;
ALTER TABLE files ADD COLUMN link_target TEXT;

-- Until now a real folder's permissions were noted once for each path, as text. They stand for all of its versions.
UPDATE files SET mode =
    CASE WHEN SUBSTR(folder_mode, 1, 1) = '-' THEN 0 ELSE 256 END
    + CASE WHEN SUBSTR(folder_mode, 2, 1) = '-' THEN 0 ELSE 128 END
    + CASE WHEN SUBSTR(folder_mode, 3, 1) = '-' THEN 0 ELSE 64 END
    + CASE WHEN SUBSTR(folder_mode, 4, 1) = '-' THEN 0 ELSE 32 END
    + CASE WHEN SUBSTR(folder_mode, 5, 1) = '-' THEN 0 ELSE 16 END
    + CASE WHEN SUBSTR(folder_mode, 6, 1) = '-' THEN 0 ELSE 8 END
    + CASE WHEN SUBSTR(folder_mode, 7, 1) = '-' THEN 0 ELSE 4 END
    + CASE WHEN SUBSTR(folder_mode, 8, 1) = '-' THEN 0 ELSE 2 END
    + CASE WHEN SUBSTR(folder_mode, 9, 1) = '-' THEN 0 ELSE 1 END
WHERE folder_mode IS NOT NULL;

UPDATE versions SET mode = (SELECT mode FROM files WHERE project = versions.project AND path = versions.path)
WHERE (project, path) IN (SELECT project, path FROM files WHERE mode <> 420);

-- A program can be run by its owner, and by whoever may read it. Only files has the newest version's bit as it is now.
UPDATE files SET mode = mode | 64 | ((mode & 36) / 4) WHERE executable AND (mode & 64) = 0;

UPDATE versions SET mode = mode | 64 | ((mode & 36) / 4) WHERE executable AND (mode & 64) = 0;

UPDATE versions SET mode = (SELECT mode FROM files WHERE project = versions.project AND path = versions.path)
WHERE EXISTS (
    SELECT 1 FROM files WHERE project = versions.project AND path = versions.path AND version = versions.version
    AND mode <> versions.mode);

UPDATE versions SET kind = NULL, mode = 0 WHERE sha256 IS NULL;

UPDATE files SET kind = NULL, mode = 0 WHERE sha256 IS NULL;

ALTER TABLE versions DROP COLUMN executable;
ALTER TABLE files DROP COLUMN executable;
ALTER TABLE files DROP COLUMN folder_mode;

-- The version that is owed, since a later one can be added while the folder is being updated.
ALTER TABLE pending_writes ADD COLUMN owed_version INTEGER NOT NULL DEFAULT 0;

UPDATE pending_writes SET owed_version = COALESCE(
    (SELECT version FROM files WHERE project = pending_writes.project AND path = pending_writes.path), 0);
