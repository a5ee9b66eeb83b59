-- Every run, until retention or an erasure removes it. What does not apply is empty. The size is that of its text.
CREATE TABLE runs (
    id         TEXT    NOT NULL PRIMARY KEY,
    account    TEXT    NOT NULL,
    user_id    TEXT    NOT NULL,
    number     BIGINT  NOT NULL,
    project    TEXT    NOT NULL,
    created_at BIGINT  NOT NULL,
    size       BIGINT  NOT NULL,
    summary    TEXT    NOT NULL,
    content    TEXT,
    UNIQUE (account, number)
);

CREATE INDEX runs_by_user ON runs (account, user_id, number);

-- Running totals of the table above. Numbers rise in an account, and none is used twice.
CREATE TABLE run_totals (
    account     TEXT   NOT NULL PRIMARY KEY,
    last_number BIGINT NOT NULL,
    bytes       BIGINT NOT NULL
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
