-- A version of a real folder's path that runs see, and the folder never gets. The kind of a version that marks a
-- folder's removal is 'removed folder'. A version's modified_ns follows its file's for as long as it is the newest.
ALTER TABLE versions ADD COLUMN sandbox_only BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE files ADD COLUMN sandbox_only BOOLEAN NOT NULL DEFAULT FALSE;

CREATE INDEX files_sandbox_only ON files (project, path) WHERE sandbox_only;

-- Whether the real folder had anything in it, when it was last seen with such versions.
ALTER TABLE projects ADD COLUMN had_entries BOOLEAN NOT NULL DEFAULT FALSE;

-- Each commit raises its project's revision, and gives that to the files that it changes. The first revision tells a
-- project from an erased one of the same name.
ALTER TABLE projects ADD COLUMN first_revision BIGINT NOT NULL DEFAULT 0;
ALTER TABLE projects ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
ALTER TABLE files ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;

CREATE INDEX files_by_revision ON files (project, revision) WHERE revision > 0;

-- Rows with the version 0 are what a run did that is no version. Their path is the run's id, a slash and the path.
-- A change that is set aside has the base that it was made on, which is empty for nothing, and no sha256 if it is of a
-- file's mode alone. A change of a time alone has the time before.
ALTER TABLE versions ADD COLUMN base TEXT;
ALTER TABLE versions ADD COLUMN base_modified_ns BIGINT;

-- Of the paths that a run changed, those of folders and of sandbox_only versions are unlisted.
ALTER TABLE runs ADD COLUMN unlisted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN undone BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE runs ADD COLUMN set_aside BOOLEAN NOT NULL DEFAULT FALSE;
