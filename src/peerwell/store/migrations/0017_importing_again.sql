-- What the user told an import, which later imports go by. `item` is a column or group, or ''.
CREATE TABLE import_choices (
    option TEXT NOT NULL,
    item TEXT NOT NULL,
    value TEXT NOT NULL,  -- JSON
    PRIMARY KEY (option, item)
) STRICT, WITHOUT ROWID;
INSERT INTO import_choices SELECT 'restricted_groups', group_id, 'true' FROM group_access
    WHERE restricted AND group_id IN (SELECT id FROM groups);
INSERT INTO import_choices SELECT 'private_ties', '', 'true' FROM snapshot
    WHERE as_of IS NOT NULL AND EXISTS (SELECT 1 FROM posts WHERE recipient != '');

-- Posts that an export lacked while it repeated the rest. The gate withholds them.
CREATE TABLE missing_posts (post_id TEXT PRIMARY KEY, as_of REAL NOT NULL) STRICT, WITHOUT ROWID;
CREATE TRIGGER missing_posts_go_with_posts AFTER UPDATE OF reshaped ON revision BEGIN
    DELETE FROM missing_posts WHERE NOT EXISTS (SELECT 1 FROM posts WHERE id = post_id);
END;

-- A row with no id got 20 hexadecimal digits. It is found again by its author, time and words.
CREATE INDEX unnamed_posts ON posts (created_at)
    WHERE length(id) = 20 AND id NOT GLOB '*[^0-9a-f]*';
DROP TRIGGER spellings_go_with_posts;
DROP TABLE row_spellings;

-- 0: the post came in a table that does not say which posts are replies.
ALTER TABLE posts ADD COLUMN threaded INTEGER NOT NULL DEFAULT 1;
UPDATE posts SET threaded = 0
    WHERE (SELECT count(*) >= 50 AND max(posts) = 1 FROM threads) AND thread_id = id;
