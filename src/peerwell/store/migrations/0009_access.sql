-- Who may read a group. A group with no row is open. Rows outlive the group's posts, so that a
-- post that arrives later is covered, and an older export cannot undo what a newer one said.
CREATE TABLE group_access (
    group_id TEXT PRIMARY KEY,
    restricted INTEGER NOT NULL,
    as_of REAL NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE group_readers (
    group_id TEXT NOT NULL REFERENCES group_access ON DELETE CASCADE,
    member TEXT NOT NULL,
    PRIMARY KEY (group_id, member)
) STRICT, WITHOUT ROWID;

-- When the newest whole copy of the forum was made. Each copy replaces the three tables below.
CREATE TABLE snapshot (as_of REAL) STRICT;
INSERT INTO snapshot VALUES (NULL);

-- Kept apart from `members`, which other sources overwrite without seeing hidden profiles.
CREATE TABLE snapshot_members (
    member TEXT PRIMARY KEY,
    suggestible INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE thread_reads (
    member TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    PRIMARY KEY (member, thread_id)
) STRICT, WITHOUT ROWID;

-- Each pair is here both ways round, so nothing says who muted whom.
CREATE TABLE blocks (
    member TEXT NOT NULL,
    other TEXT NOT NULL,
    PRIMARY KEY (member, other)
) STRICT, WITHOUT ROWID;
