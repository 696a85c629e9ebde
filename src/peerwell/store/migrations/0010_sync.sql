-- The one forum that this workspace follows, as JSON. It never holds a key or a secret.
CREATE TABLE sync_forum (id INTEGER PRIMARY KEY CHECK (id = 1), state TEXT NOT NULL) STRICT;

-- A topic is due while there is news of it from after its last reading began.
CREATE TABLE sync_topics (
    id TEXT PRIMARY KEY,
    mark TEXT NOT NULL DEFAULT '',  -- a digest of its line in the forum's list
    news_at REAL NOT NULL DEFAULT 0,
    read_at REAL NOT NULL DEFAULT 0,
    tried_at REAL NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

-- `held` members are out of suggestions on the word of sync alone, so sync may let them back.
CREATE TABLE sync_members (
    member TEXT PRIMARY KEY REFERENCES members ON DELETE CASCADE,
    held INTEGER NOT NULL DEFAULT 0,
    tried_at REAL NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

-- What an import says of a member is not for sync to undo.
CREATE TRIGGER imports_overrule_sync AFTER UPDATE OF suggestible ON members BEGIN
    UPDATE sync_members SET held = 0 WHERE member = new.id;
END;
