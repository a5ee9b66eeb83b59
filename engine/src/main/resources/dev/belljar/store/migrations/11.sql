-- Whether this database, and no copy of it, may remove content: the claim that it made, hashes of where it has been
-- since, and a count that only rises. One from before has no claim, since it cannot be told from its copies.
ALTER TABLE blob_home ADD COLUMN claim TEXT NOT NULL DEFAULT '';

ALTER TABLE blob_home ADD COLUMN places TEXT NOT NULL DEFAULT '';

ALTER TABLE blob_home ADD COLUMN serial BIGINT NOT NULL DEFAULT 0;
