-- The block list: keyed hashes of erased members' ids, and of their posts' ids.
CREATE TABLE erasures (digest TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- The first key is the workspace's own. A restore may bring those of the workspace it replaces.
CREATE TABLE erasure_keys (serial INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE) STRICT;
INSERT INTO erasure_keys (key) VALUES (hex(randomblob(32)));

-- What erasures have yet to do outside the tables. It is saved with them, so a kill loses none.
CREATE TABLE erasure_chores (serial INTEGER PRIMARY KEY AUTOINCREMENT, chore TEXT NOT NULL) STRICT;

-- The last revision at which an erasure removed posts, by which other processes learn of it.
ALTER TABLE revision ADD COLUMN erased INTEGER NOT NULL DEFAULT 0;

-- Threads whose opener was erased, with the groups that the replies had from the opening post.
CREATE TABLE orphaned_threads (
    thread_id TEXT PRIMARY KEY,
    group_ids TEXT NOT NULL,
    opened_at REAL NOT NULL  -- an earlier post that arrives late is the true opener
) STRICT, WITHOUT ROWID;

-- Screens that had to forget their training, with the fingerprint of what replaced each.
CREATE TABLE screen_resets (kind TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, at REAL NOT NULL)
    STRICT, WITHOUT ROWID;

-- Each holds a copy of the block list, which every erasure brings up to date.
CREATE TABLE backup_folders (path TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE audit (
    serial INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    target TEXT NOT NULL  -- a member's id alone, or a kind and an id, as in "group 12"
) STRICT;
