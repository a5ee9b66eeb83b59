BEGIN TRANSACTION;
CREATE TABLE account_rates (
    account    TEXT   NOT NULL PRIMARY KEY,
    millionths BIGINT NOT NULL,
    counted_at BIGINT NOT NULL
);
CREATE TABLE accounts (
    name       TEXT   NOT NULL PRIMARY KEY,
    created_at BIGINT NOT NULL
, concurrency INTEGER, rate INTEGER, storage BIGINT);
CREATE TABLE api_keys (
    sha256     TEXT   NOT NULL PRIMARY KEY,
    account    TEXT   NOT NULL REFERENCES accounts (name),
    created_at BIGINT NOT NULL
, scope TEXT NOT NULL DEFAULT 'tools', id TEXT NOT NULL DEFAULT '', label TEXT NOT NULL DEFAULT '', revoked_at BIGINT);
CREATE TABLE approvals (
    id         TEXT    NOT NULL PRIMARY KEY,
    account    TEXT    NOT NULL,
    user_id    TEXT    NOT NULL,
    tool       TEXT    NOT NULL,
    project    TEXT    NOT NULL,
    digest     TEXT    NOT NULL,
    in_session BOOLEAN NOT NULL,
    state      TEXT    NOT NULL,
    expires_at BIGINT  NOT NULL,
    size       BIGINT  NOT NULL,
    details    TEXT    NOT NULL,
    code       TEXT    NOT NULL
);
CREATE TABLE blob_home (
    id          TEXT    NOT NULL PRIMARY KEY,
    in_bucket   BOOLEAN NOT NULL,
    epoch       BIGINT  NOT NULL,
    oldest_open BIGINT  NOT NULL
);
INSERT INTO "blob_home" VALUES('c72ac99a-6906-4488-8ebf-a2190680f549',1,0,0);
CREATE TABLE blob_objects (
    sha256 TEXT   NOT NULL PRIMARY KEY,
    epoch  BIGINT NOT NULL,
    size   BIGINT NOT NULL
);
INSERT INTO "blob_objects" VALUES('cba06b5736faf67e54b07b561eae94395e774c517a7d910a54369e1263ccfbd4',0,3);
INSERT INTO "blob_objects" VALUES('97b0560280ed60a5a1eaa1bc45492543c8a986ad5a25b468c427eb83c3e88191',0,7);
CREATE TABLE done_once (
    name TEXT NOT NULL PRIMARY KEY
);
CREATE TABLE erasures (
    id        TEXT   NOT NULL PRIMARY KEY,
    erased_us BIGINT NOT NULL
);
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
INSERT INTO "files" VALUES('0addd79200ba1f232c87ccb6800c9809','a',2,'97b0560280ed60a5a1eaa1bc45492543c8a986ad5a25b468c427eb83c3e88191',7,0,1798785644091,NULL);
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
CREATE TABLE ledger_totals (
    account TEXT   NOT NULL,
    kind    TEXT   NOT NULL,
    total   BIGINT NOT NULL,
    PRIMARY KEY (account, kind)
);
CREATE TABLE migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "migrations" VALUES(1);
INSERT INTO "migrations" VALUES(2);
INSERT INTO "migrations" VALUES(3);
INSERT INTO "migrations" VALUES(4);
INSERT INTO "migrations" VALUES(5);
INSERT INTO "migrations" VALUES(6);
INSERT INTO "migrations" VALUES(7);
INSERT INTO "migrations" VALUES(8);
INSERT INTO "migrations" VALUES(9);
CREATE TABLE pending_writes (
    project         TEXT   NOT NULL REFERENCES projects (id),
    path            TEXT   NOT NULL,
    old_sha256      TEXT,
    old_modified_ns BIGINT NOT NULL,
    prepared        BOOLEAN NOT NULL DEFAULT FALSE,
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
CREATE TABLE projects (
    id      TEXT NOT NULL PRIMARY KEY,
    account TEXT NOT NULL,
    user_id TEXT NOT NULL,
    name    TEXT NOT NULL,
    folder  TEXT NOT NULL
);
INSERT INTO "projects" VALUES('0addd79200ba1f232c87ccb6800c9809','local','','default','');
CREATE TABLE receipt_chains (
    account TEXT   NOT NULL PRIMARY KEY,
    entries BIGINT NOT NULL,
    bytes   BIGINT NOT NULL,
    head    TEXT
);
CREATE TABLE receipt_pieces (
    account     TEXT    NOT NULL,
    chain_index BIGINT  NOT NULL,
    piece       INTEGER NOT NULL,
    content     TEXT    NOT NULL,
    PRIMARY KEY (account, chain_index, piece),
    FOREIGN KEY (account, chain_index) REFERENCES receipts (account, chain_index)
);
CREATE TABLE receipts (
    account     TEXT   NOT NULL REFERENCES receipt_chains (account),
    chain_index BIGINT NOT NULL,
    user_id     TEXT   NOT NULL,
    run_id      TEXT   NOT NULL UNIQUE,
    kid         TEXT   NOT NULL REFERENCES signing_keys (kid),
    signature   TEXT   NOT NULL,
    bytes       BIGINT NOT NULL,
    PRIMARY KEY (account, chain_index)
);
CREATE TABLE replicas (
    id         TEXT   NOT NULL PRIMARY KEY,
    address    TEXT   NOT NULL,
    salt       TEXT   NOT NULL,
    renewed_at BIGINT NOT NULL
);
CREATE TABLE run_places (
    token   TEXT   NOT NULL PRIMARY KEY,
    account TEXT   NOT NULL,
    number  BIGINT NOT NULL,
    replica TEXT   NOT NULL
);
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
CREATE TABLE session_leases (
    account TEXT NOT NULL,
    user_id TEXT NOT NULL,
    id      TEXT NOT NULL,
    replica TEXT NOT NULL,
    token   TEXT NOT NULL,
    PRIMARY KEY (account, user_id, id)
);
CREATE TABLE session_traces (
    account TEXT   NOT NULL,
    user_id TEXT   NOT NULL,
    id      TEXT   NOT NULL,
    number  BIGINT NOT NULL,
    reason  TEXT   NOT NULL,
    PRIMARY KEY (account, user_id, id)
);
CREATE TABLE signing_keys (
    kid        TEXT    NOT NULL PRIMARY KEY,
    x          TEXT    NOT NULL,
    supplied   BOOLEAN NOT NULL,
    created_at BIGINT  NOT NULL
);
CREATE TABLE storage_use (
    account TEXT   NOT NULL PRIMARY KEY,
    bytes   BIGINT NOT NULL,
    records BIGINT NOT NULL
);
INSERT INTO "storage_use" VALUES('local',10,2);
CREATE TABLE usage_days (
    account  TEXT    NOT NULL,
    day      INTEGER NOT NULL,
    runs     BIGINT  NOT NULL,
    cpu_ms   BIGINT  NOT NULL,
    attested BIGINT  NOT NULL,
    PRIMARY KEY (account, day)
);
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
INSERT INTO "versions" VALUES('0addd79200ba1f232c87ccb6800c9809','a',1,'cba06b5736faf67e54b07b561eae94395e774c517a7d910a54369e1263ccfbd4',3,0,1798785643213,NULL,'local',0);
INSERT INTO "versions" VALUES('0addd79200ba1f232c87ccb6800c9809','a',2,'97b0560280ed60a5a1eaa1bc45492543c8a986ad5a25b468c427eb83c3e88191',7,0,1798785644091,NULL,'local',0);
CREATE INDEX projects_by_owner ON projects (account, user_id, name);
CREATE INDEX versions_by_content ON versions (sha256, account);
CREATE INDEX versions_by_run ON versions (run_id, path) WHERE run_id IS NOT NULL;
CREATE INDEX session_traces_by_age ON session_traces (account, number);
CREATE INDEX approvals_by_owner ON approvals (account, state);
CREATE INDEX approvals_by_age ON approvals (expires_at);
CREATE INDEX runs_by_time ON runs (ended_us);
CREATE INDEX runs_by_account ON runs (account, ended_us);
CREATE INDEX runs_by_user ON runs (account, user_id, ended_us);
CREATE INDEX runs_by_project ON runs (project_id, ended_us) WHERE project_id <> '';
CREATE INDEX runs_by_expiry ON runs (expires_at);
CREATE INDEX idempotency_keys_by_user ON idempotency_keys (account, user_id);
CREATE INDEX idempotency_keys_by_project ON idempotency_keys (project_id) WHERE project_id <> '';
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_at);
CREATE INDEX idempotency_replies ON idempotency_keys (account, expires_at) WHERE size > 0;
CREATE INDEX erasures_by_age ON erasures (erased_us);
CREATE INDEX receipts_by_user ON receipts (account, user_id, chain_index);
CREATE UNIQUE INDEX api_keys_by_id ON api_keys (id);
CREATE INDEX api_keys_by_account ON api_keys (account, created_at, id);
CREATE INDEX session_leases_by_replica ON session_leases (replica);
CREATE INDEX run_places_by_account ON run_places (account, number);
COMMIT;
