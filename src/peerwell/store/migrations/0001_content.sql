-- Times are seconds since 1970, UTC. Lists are joined with "|". Absent text is ''.

-- One counter numbers posts, documents and retirements, and never repeats. Content that changes
-- is retired and stored under a new key, so a cache catches up by reading keys above its last.
-- `reshaped` is the last revision that removed a post or changed who posted it, where or when.
CREATE TABLE revision (latest INTEGER NOT NULL, reshaped INTEGER NOT NULL) STRICT;
INSERT INTO revision VALUES (0, 0);

CREATE TABLE retired (key INTEGER PRIMARY KEY, revision INTEGER NOT NULL) STRICT;
CREATE INDEX retired_by_revision ON retired (revision);

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

-- A row with a recipient is a private tie: it has no thread, group, title or text.
CREATE TABLE posts (
    key INTEGER PRIMARY KEY,
    position INTEGER NOT NULL,  -- its first key: the order of arrival, which an edit keeps
    id TEXT NOT NULL UNIQUE,
    thread_id TEXT NOT NULL,
    parent_id TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at REAL NOT NULL,
    recipient TEXT NOT NULL,
    group_ids TEXT NOT NULL,
    channel TEXT NOT NULL,
    url TEXT NOT NULL,
    tags TEXT NOT NULL,
    views INTEGER,
    likes INTEGER,
    edited_at REAL,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    CHECK (recipient = '' OR thread_id || group_ids || title || text = '')
) STRICT;
CREATE INDEX posts_by_thread ON posts (thread_id, created_at, author);
CREATE INDEX posts_by_author ON posts (author, created_at, recipient);
CREATE INDEX posts_by_time ON posts (created_at);
CREATE INDEX posts_without_words ON posts (key) WHERE title = '' AND text = '';
CREATE INDEX posts_by_recipient ON posts (recipient) WHERE recipient != '';

-- When a post or thread was last seen not to be public, so that an older export cannot restore it.
CREATE TABLE withdrawn (
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    as_of REAL NOT NULL,
    PRIMARY KEY (kind, id)
) STRICT, WITHOUT ROWID;

-- Derived from the posts that are kept, never copied from a source: its counters can leak.
CREATE TABLE threads (
    id TEXT PRIMARY KEY,
    opening_key INTEGER NOT NULL,
    author TEXT NOT NULL,
    title TEXT NOT NULL,  -- the opening post's title, or else its first words
    url TEXT NOT NULL,
    created_at REAL NOT NULL,
    last_post_at REAL NOT NULL,
    first_reply_at REAL,  -- by someone other than the opener
    posts INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX threads_by_time ON threads (created_at);
CREATE INDEX threads_by_author ON threads (author, created_at);

-- Derived: a post's own groups, or else those of the post that opened its thread.
CREATE TABLE post_groups (
    post_key INTEGER NOT NULL REFERENCES posts ON DELETE CASCADE,
    group_id TEXT NOT NULL,
    created_at REAL NOT NULL,
    PRIMARY KEY (post_key, group_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX post_groups_by_group ON post_groups (group_id, created_at);

CREATE TABLE groups (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,  -- the id, where the source gives no name
    url TEXT NOT NULL DEFAULT ''
) STRICT, WITHOUT ROWID;

CREATE TABLE members (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,  -- the id, where the source gives no name
    url TEXT NOT NULL DEFAULT '',
    suggestible INTEGER NOT NULL DEFAULT 1,
    -- Derived from public posts alone.
    first_post_at REAL,
    last_post_at REAL,
    posts INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE TABLE documents (
    key INTEGER PRIMARY KEY,
    collection TEXT NOT NULL,
    id TEXT NOT NULL,
    url TEXT NOT NULL,
    technicality REAL,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (collection, id)
) STRICT;

-- Unit vectors as little-endian float16, a row for each passage of a post or document.
CREATE TABLE vectors (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    key INTEGER NOT NULL UNIQUE,
    model TEXT NOT NULL,
    passages INTEGER NOT NULL,
    data BLOB NOT NULL
) STRICT;
