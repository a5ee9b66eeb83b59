-- A key's id is the start of its hash, which gives nothing away. A revoked key keeps its row, to be listed.
ALTER TABLE api_keys ADD COLUMN id TEXT NOT NULL DEFAULT '';
UPDATE api_keys SET id = 'key_' || SUBSTR(sha256, 1, 16);
ALTER TABLE api_keys ADD COLUMN label TEXT NOT NULL DEFAULT '';
ALTER TABLE api_keys ADD COLUMN revoked_at BIGINT;

CREATE UNIQUE INDEX api_keys_by_id ON api_keys (id);

CREATE INDEX api_keys_by_account ON api_keys (account, created_at, id);

-- An account's own limits. Where one is null, the setting holds.
ALTER TABLE accounts ADD COLUMN concurrency INTEGER;
ALTER TABLE accounts ADD COLUMN rate INTEGER;
ALTER TABLE accounts ADD COLUMN storage BIGINT;

-- What is done only once for a store, by whichever process inserts its name.
CREATE TABLE done_once (
    name TEXT NOT NULL PRIMARY KEY
);
