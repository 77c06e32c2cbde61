-- What a room sees of its repository. The first two tables are kept for every repository, with a
-- room or without, so that a room which comes later sees what is already open.

-- A held lease, an open proposal, or a workspace with edits. The row goes when the work ends.
CREATE TABLE hosted_work (
    id INTEGER PRIMARY KEY,
    repo_id INTEGER NOT NULL REFERENCES repos,
    kind TEXT NOT NULL CHECK (kind IN ('lease', 'proposal', 'workspace')),
    name TEXT NOT NULL,
    identity TEXT NOT NULL,
    task TEXT NOT NULL,  -- its title
    last_ts INTEGER NOT NULL,
    expires_ts INTEGER NOT NULL,
    title TEXT NOT NULL,
    stream TEXT NOT NULL,
    head TEXT NOT NULL,
    files INTEGER NOT NULL,
    scope TEXT NOT NULL,
    exclusive INTEGER NOT NULL,
    UNIQUE (repo_id, kind, name)
) STRICT;
CREATE INDEX hosted_work_by_identity ON hosted_work (repo_id, identity, kind, task);
CREATE INDEX hosted_work_by_head ON hosted_work (repo_id, head);

-- `content` is the file's mode and object in that work, or '' if the work deletes it.
CREATE TABLE hosted_files (
    repo_id INTEGER NOT NULL,
    path_key TEXT NOT NULL,
    work_id INTEGER NOT NULL REFERENCES hosted_work ON DELETE CASCADE,
    file_path TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (repo_id, path_key, work_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX hosted_files_by_work ON hosted_files (work_id);

-- A lease covers only paths that, with a slash after them, start with one of its `folder_key`s
-- and that match `outline`, an SQLite GLOB. Its scope then decides.
CREATE TABLE hosted_scopes (
    repo_id INTEGER NOT NULL,
    folder_key TEXT NOT NULL,
    work_id INTEGER NOT NULL REFERENCES hosted_work ON DELETE CASCADE,
    outline TEXT NOT NULL,
    PRIMARY KEY (repo_id, folder_key, work_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX hosted_scopes_by_work ON hosted_scopes (work_id);

-- The newest landing on a file that a developer has also changed, until they have been told.
CREATE TABLE landing_notices (
    room_id INTEGER NOT NULL REFERENCES rooms,
    developer_key TEXT NOT NULL,
    place_kind TEXT NOT NULL CHECK (place_kind IN ('branch', 'proposal', 'workspace')),
    place TEXT NOT NULL,
    path_key TEXT NOT NULL,
    file_path TEXT NOT NULL,
    ts INTEGER NOT NULL,
    proposal TEXT NOT NULL,
    identity TEXT NOT NULL,
    task TEXT NOT NULL,
    title TEXT NOT NULL,
    stream TEXT NOT NULL,
    changeset TEXT NOT NULL,
    told_elsewhere INTEGER NOT NULL,
    UNIQUE (room_id, developer_key, place_kind, place, path_key)
) STRICT;
