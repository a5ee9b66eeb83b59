-- Every public key that has been in use, and none is ever removed. x is the key in base64url, as in a JWK.
CREATE TABLE signing_keys (
    kid        TEXT    NOT NULL PRIMARY KEY,
    x          TEXT    NOT NULL,
    supplied   BOOLEAN NOT NULL,
    created_at BIGINT  NOT NULL
);

-- The end of each account's chain: how many entries it has, their payloads' size, and the SHA-256 of the last payload.
CREATE TABLE receipt_chains (
    account TEXT   NOT NULL PRIMARY KEY,
    entries BIGINT NOT NULL,
    bytes   BIGINT NOT NULL,
    head    TEXT
);

-- Only user_id ever changes: it is empty for the account's own runs, and once the user is erased.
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

CREATE INDEX receipts_by_user ON receipts (account, user_id, chain_index);

-- A payload's base64, cut up so that a reader need never hold the whole of a large one.
CREATE TABLE receipt_pieces (
    account     TEXT    NOT NULL,
    chain_index BIGINT  NOT NULL,
    piece       INTEGER NOT NULL,
    content     TEXT    NOT NULL,
    PRIMARY KEY (account, chain_index, piece),
    FOREIGN KEY (account, chain_index) REFERENCES receipts (account, chain_index)
);
