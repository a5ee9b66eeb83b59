-- Every run, until it expires, makes way or is erased. ended_us is in microseconds. What does not apply is empty.
CREATE TABLE runs (
    id         TEXT   NOT NULL PRIMARY KEY,
    account    TEXT   NOT NULL,
    user_id    TEXT   NOT NULL,
    project_id TEXT   NOT NULL,
    ended_us   BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    size       BIGINT NOT NULL,
    summary    TEXT   NOT NULL,
    content    TEXT   NOT NULL
);

CREATE INDEX runs_by_time ON runs (ended_us);

CREATE INDEX runs_by_account ON runs (account, ended_us);

CREATE INDEX runs_by_user ON runs (account, user_id, ended_us);

CREATE INDEX runs_by_project ON runs (project_id, ended_us) WHERE project_id <> '';

CREATE INDEX runs_by_expiry ON runs (expires_at);

-- A call with an Idempotency-Key. The id is a hash of the account, the user and the key. The state is running,
-- committed (its changes are made, and the reply is a first draft) or answered. Until it is answered, its owner keeps
-- moving held_until on.
CREATE TABLE idempotency_keys (
    id          TEXT   NOT NULL PRIMARY KEY,
    account     TEXT   NOT NULL,
    user_id     TEXT   NOT NULL,
    project_id  TEXT   NOT NULL,
    fingerprint TEXT   NOT NULL,
    state       TEXT   NOT NULL,
    owner       TEXT   NOT NULL,
    held_until  BIGINT NOT NULL,
    expires_at  BIGINT NOT NULL,
    size        BIGINT NOT NULL,
    reply       TEXT
);

CREATE INDEX idempotency_keys_by_user ON idempotency_keys (account, user_id);

CREATE INDEX idempotency_keys_by_project ON idempotency_keys (project_id) WHERE project_id <> '';

CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_at);

CREATE INDEX idempotency_replies ON idempotency_keys (account, expires_at) WHERE size > 0;

-- Running totals of the two tables above. The kind is runs or replies, which count bytes, or keys, which counts rows.
CREATE TABLE ledger_totals (
    account TEXT   NOT NULL,
    kind    TEXT   NOT NULL,
    total   BIGINT NOT NULL,
    PRIMARY KEY (account, kind)
);

-- Totals for each day in UTC, counted from 1970. Nothing lowers them.
CREATE TABLE usage_days (
    account  TEXT    NOT NULL,
    day      INTEGER NOT NULL,
    runs     BIGINT  NOT NULL,
    cpu_ms   BIGINT  NOT NULL,
    attested BIGINT  NOT NULL,
    PRIMARY KEY (account, day)
);

-- When a project or a user was last erased, in microseconds, for a day. The id is the project's, or a hash of the user.
CREATE TABLE erasures (
    id        TEXT   NOT NULL PRIMARY KEY,
    erased_us BIGINT NOT NULL
);

CREATE INDEX erasures_by_age ON erasures (erased_us);
