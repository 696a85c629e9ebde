DROP INDEX crisis_flags_by_thread;
CREATE INDEX flags_by_thread ON flags (thread_id);
CREATE INDEX flags_by_author ON flags (author);

DROP TRIGGER decisions_go_with_flags;
CREATE TRIGGER decisions_go_with_flags AFTER DELETE ON flags BEGIN
    DELETE FROM flag_decisions WHERE post_id = old.post_id AND kind = old.kind;
    DELETE FROM alerts WHERE post_id = old.post_id
        AND NOT EXISTS (SELECT 1 FROM flags WHERE post_id = old.post_id);
END;

-- Only the quick model has raised it, and nobody has been told, so the careful one may drop it.
ALTER TABLE flags ADD COLUMN provisional INTEGER NOT NULL DEFAULT 0;
-- Where the careful model found the telling sentence, counted in the post's words.
ALTER TABLE flags ADD COLUMN telling_start INTEGER;
ALTER TABLE flags ADD COLUMN telling_end INTEGER;

-- A changed screen reads the newest posts first. This is the last that it has read.
ALTER TABLE screen_passes ADD COLUMN last_at REAL NOT NULL DEFAULT 1e18;
ALTER TABLE screen_passes ADD COLUMN last_key INTEGER NOT NULL DEFAULT 0;

-- A live post is judged ahead of its turn, unless it came among too many.
ALTER TABLE live_posts ADD COLUMN state TEXT NOT NULL DEFAULT 'waiting'
    CHECK (state IN ('waiting', 'bulk', 'judged'));

-- The posts that have had only the quick verdict.
CREATE TABLE skimmed_posts (
    key INTEGER PRIMARY KEY REFERENCES posts ON DELETE CASCADE,
    created_at REAL NOT NULL,
    live_at REAL  -- when it came, if it came live
) STRICT;
CREATE INDEX skimmed_posts_by_time ON skimmed_posts (created_at);
