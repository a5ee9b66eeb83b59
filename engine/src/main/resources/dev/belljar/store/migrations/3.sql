-- Sessions that have had a state, and what to tell a caller who comes back after it has gone. Numbers rise in an account.
CREATE TABLE session_traces (
    account TEXT   NOT NULL,
    user_id TEXT   NOT NULL,
    id      TEXT   NOT NULL,
    number  BIGINT NOT NULL,
    reason  TEXT   NOT NULL,
    PRIMARY KEY (account, user_id, id)
);

CREATE INDEX session_traces_by_age ON session_traces (account, number);
