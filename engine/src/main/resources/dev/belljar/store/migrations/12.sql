-- One row for each run, in two parts that go separately. The row goes with the last of them.
--
-- Its details are user_id, summary and content. They expire, make way or are erased, and then the size is 0.
-- Its listing is what run_list and run_undo need, and counts only while listed is set. listed_us is the time that
-- orders a project's list, and changed is how many versions the run made. Since only that flag is cleared, the row
-- keeps its length and SQLite need not write its content again, which a full disk would have no room for.
DROP INDEX runs_by_time;
DROP INDEX runs_by_account;
DROP INDEX runs_by_user;
DROP INDEX runs_by_project;
DROP INDEX runs_by_expiry;

ALTER TABLE runs RENAME COLUMN project_id TO project;
ALTER TABLE idempotency_keys RENAME COLUMN project_id TO project;

ALTER TABLE runs ADD COLUMN listed BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE runs ADD COLUMN listed_us BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN language TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN exit_code INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN ended_by TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN changed INTEGER NOT NULL DEFAULT 0;

-- A run keeps its time, unless that is no later than the time of the run before it. Without the WHERE, SQLite would
-- take ON for the start of a join.
INSERT INTO runs (
    id, account, user_id, project, ended_us, expires_at, size, summary, content,
    listed, listed_us, language, exit_code, ended_by, changed)
SELECT
    id, account, '', project, created_at * 1000, 0, 0, '', '',
    TRUE, number + MAX(created_at * 1000 - number) OVER (PARTITION BY project ORDER BY number),
    language, exit_code, ended_by, changed
FROM project_runs WHERE TRUE
ON CONFLICT (id) DO UPDATE SET
    listed = TRUE, listed_us = excluded.listed_us, language = excluded.language, exit_code = excluded.exit_code,
    ended_by = excluded.ended_by, changed = excluded.changed;

DROP TABLE project_runs;

CREATE INDEX runs_by_time ON runs (ended_us) WHERE size > 0;

CREATE INDEX runs_by_account ON runs (account, ended_us) WHERE size > 0;

CREATE INDEX runs_by_user ON runs (account, user_id, ended_us) WHERE size > 0;

CREATE INDEX runs_by_project ON runs (project, ended_us) WHERE size > 0 AND project <> '';

CREATE INDEX runs_by_expiry ON runs (expires_at) WHERE size > 0;

-- With the last two columns, a count or a search of a list reads no row.
CREATE INDEX runs_listed ON runs (project, listed_us, id, account, changed) WHERE listed;
