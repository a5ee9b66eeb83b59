-- Each sandbox that lasts. Its owner is the replica or process that has it in memory, and is empty once only its files
-- are left. Those are the one file of the project whose name is a slash and the archive's id.
CREATE TABLE sandboxes (
    id            TEXT    NOT NULL PRIMARY KEY,
    account       TEXT    NOT NULL,
    user_id       TEXT    NOT NULL,
    project       TEXT    NOT NULL,
    spec          TEXT    NOT NULL,
    token         TEXT    NOT NULL,
    traffic_token TEXT    NOT NULL,
    request_key   TEXT    NOT NULL,
    paused        BOOLEAN NOT NULL,
    owner         TEXT    NOT NULL,
    archive       TEXT    NOT NULL,
    started_us    BIGINT  NOT NULL,
    ends_at       BIGINT  NOT NULL,
    expires_at    BIGINT
);

CREATE INDEX sandboxes_by_caller ON sandboxes (account, user_id, started_us);

CREATE INDEX sandboxes_by_owner ON sandboxes (owner);

CREATE TABLE snapshots (
    account    TEXT   NOT NULL,
    user_id    TEXT   NOT NULL,
    id         TEXT   NOT NULL,
    sandbox    TEXT   NOT NULL,
    spec       TEXT   NOT NULL,
    archive    TEXT   NOT NULL,
    created_us BIGINT NOT NULL,
    PRIMARY KEY (account, user_id, id)
);

-- Which replica has a shell session.
CREATE TABLE shell_sessions (
    account TEXT NOT NULL,
    user_id TEXT NOT NULL,
    id      TEXT NOT NULL,
    project TEXT NOT NULL,
    replica TEXT NOT NULL,
    PRIMARY KEY (account, user_id, id)
);

-- The hosts that an account's sandboxes may reach, where it has a list of its own.
ALTER TABLE accounts ADD COLUMN egress TEXT;
