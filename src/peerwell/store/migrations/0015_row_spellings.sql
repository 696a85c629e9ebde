-- A row with no id, and a date like 03/04/2024: a hash of it as written, and the post it became.
CREATE TABLE row_spellings (spelling TEXT PRIMARY KEY, post_id TEXT NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX row_spellings_by_post ON row_spellings (post_id);

CREATE TRIGGER spellings_go_with_posts AFTER DELETE ON posts BEGIN
    DELETE FROM row_spellings WHERE post_id = old.id;
END;
