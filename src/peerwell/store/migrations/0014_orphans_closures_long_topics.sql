-- Threads whose opening post was withdrawn are orphans too. NULL: it was erased, and cannot return.
ALTER TABLE orphaned_threads ADD COLUMN opening_id TEXT;

-- The last revision at which a group left or was restricted, or a thread moved into such a group.
ALTER TABLE revision ADD COLUMN closed INTEGER NOT NULL DEFAULT 0;

-- For a topic too long to list its posts: the last post number read, and its last whole reading.
ALTER TABLE sync_topics ADD COLUMN reached INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sync_topics ADD COLUMN whole_at REAL NOT NULL DEFAULT 0;
