-- Every post with a key up to `screened` has been screened. The gate withholds the rest.
CREATE TABLE screening (screened INTEGER NOT NULL) STRICT;
INSERT INTO screening VALUES (0);

-- The screens in force. One that has changed has yet to see the keys above `reached`, up to `goal`.
CREATE TABLE screen_passes (
    kind TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    reached INTEGER NOT NULL,
    goal INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- A flag is about one wording of a post: changed words get a new flag, with a new id.
-- No table here holds a post's words, or has a foreign key to it: imports store a post anew.
CREATE TABLE flags (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    post_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    post_key INTEGER NOT NULL,  -- of the version last screened
    digest TEXT NOT NULL,
    score REAL NOT NULL,
    fingerprint TEXT NOT NULL,  -- of the screen that last raised it
    decision TEXT NOT NULL,  -- the latest on these words, or ''
    UNIQUE (post_id, kind)
) STRICT;
CREATE INDEX flags_by_key ON flags (post_key);

CREATE TABLE flag_decisions (
    serial INTEGER PRIMARY KEY,
    post_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    digest TEXT NOT NULL,
    decision TEXT NOT NULL CHECK (decision IN ('confirm', 'clear', 'handled', 'release')),
    moderator TEXT NOT NULL,
    at REAL NOT NULL
) STRICT;
CREATE INDEX flag_decisions_by_post ON flag_decisions (post_id, kind);

-- Posts that came as they were written, not in an export, and are still to be screened.
CREATE TABLE live_posts (key INTEGER PRIMARY KEY) STRICT;

-- Calls to the crisis webhook that are still to be made.
CREATE TABLE alerts (
    post_id TEXT PRIMARY KEY,
    attempts INTEGER NOT NULL DEFAULT 0,
    due_at REAL NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

-- Whatever removes a post marks the revision as reshaped.
CREATE TRIGGER flags_go_with_posts AFTER UPDATE OF reshaped ON revision BEGIN
    DELETE FROM flags WHERE NOT EXISTS (SELECT 1 FROM posts WHERE id = post_id AND recipient = '');
    DELETE FROM flag_decisions
        WHERE NOT EXISTS (SELECT 1 FROM posts WHERE id = post_id AND recipient = '');
    DELETE FROM alerts WHERE NOT EXISTS (SELECT 1 FROM posts WHERE id = post_id AND recipient = '');
END;
