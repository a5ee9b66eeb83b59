-- Times are milliseconds since 1970.
CREATE TABLE accounts (
    name       TEXT   NOT NULL PRIMARY KEY,
    created_at BIGINT NOT NULL
);

CREATE TABLE api_keys (
    sha256     TEXT   NOT NULL PRIMARY KEY,
    account    TEXT   NOT NULL REFERENCES accounts (name),
    created_at BIGINT NOT NULL
);
