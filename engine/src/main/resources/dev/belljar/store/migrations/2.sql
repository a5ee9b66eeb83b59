-- A folder project has only a folder, and any other has none. What does not apply is empty.
CREATE TABLE projects (
    id      TEXT NOT NULL PRIMARY KEY,
    account TEXT NOT NULL,
    user_id TEXT NOT NULL,
    name    TEXT NOT NULL,
    folder  TEXT NOT NULL
);

CREATE INDEX projects_by_owner ON projects (account, user_id, name);

-- A version with no sha256 marks a deletion. The account is the one whose quota it uses. Only missed_folder ever
-- changes: it is set where a real folder could not be given the version.
CREATE TABLE versions (
    project    TEXT    NOT NULL REFERENCES projects (id),
    path       TEXT    NOT NULL,
    version    INTEGER NOT NULL,
    sha256     TEXT,
    size       BIGINT  NOT NULL,
    executable BOOLEAN NOT NULL,
    created_at BIGINT  NOT NULL,
    run_id     TEXT,
    account    TEXT    NOT NULL,
    missed_folder BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (project, path, version)
);

CREATE INDEX versions_by_content ON versions (sha256, account);

CREATE INDEX versions_by_run ON versions (run_id, path) WHERE run_id IS NOT NULL;

-- The newest version of each path, with its executable bit as it is now, and the permissions last seen in a real folder.
CREATE TABLE files (
    project    TEXT    NOT NULL REFERENCES projects (id),
    path       TEXT    NOT NULL,
    version    INTEGER NOT NULL,
    sha256     TEXT,
    size       BIGINT  NOT NULL,
    executable BOOLEAN NOT NULL,
    created_at BIGINT  NOT NULL,
    folder_mode TEXT,
    PRIMARY KEY (project, path)
);

CREATE TABLE project_runs (
    project    TEXT    NOT NULL REFERENCES projects (id),
    number     INTEGER NOT NULL,
    id         TEXT    NOT NULL UNIQUE,
    account    TEXT    NOT NULL,
    created_at BIGINT  NOT NULL,
    language   TEXT    NOT NULL,
    exit_code  INTEGER NOT NULL,
    ended_by   TEXT    NOT NULL,
    changed    INTEGER NOT NULL,
    PRIMARY KEY (project, number)
);

-- Paths whose newest version may not have reached the folder yet, and the file that it is to replace, if any.
CREATE TABLE pending_writes (
    project         TEXT   NOT NULL REFERENCES projects (id),
    path            TEXT   NOT NULL,
    old_sha256      TEXT,
    old_modified_ns BIGINT NOT NULL,
    prepared        BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (project, path)
);

-- Running totals: the distinct content of an account's versions, and its rows in versions and project_runs.
CREATE TABLE storage_use (
    account TEXT   NOT NULL PRIMARY KEY,
    bytes   BIGINT NOT NULL,
    records BIGINT NOT NULL
);
