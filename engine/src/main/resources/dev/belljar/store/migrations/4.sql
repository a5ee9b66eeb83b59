-- What a key may do: 'tools' or 'approve'.
ALTER TABLE api_keys ADD COLUMN scope TEXT NOT NULL DEFAULT 'tools';

-- Calls that wait for a person, or did. Only a pending one has its arguments; the digest stands for them after that.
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

CREATE INDEX approvals_by_owner ON approvals (account, state);

CREATE INDEX approvals_by_age ON approvals (expires_at);
