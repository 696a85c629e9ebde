-- The last import, for as long as it can be undone. The posts that it added have the positions
-- above `first_key`, up to `last_key`.
CREATE TABLE last_import (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    file_name TEXT NOT NULL,
    at REAL NOT NULL,
    first_key INTEGER NOT NULL,
    last_key INTEGER NOT NULL,
    last_flag INTEGER NOT NULL,  -- the newest before it
    removed INTEGER NOT NULL
) STRICT;

-- The posts that it changed, as they were. They are sealed, so no backup shows them.
CREATE TABLE undo_posts (
    id TEXT PRIMARY KEY,  -- the present one
    author TEXT NOT NULL,
    recipient TEXT NOT NULL,
    fields BLOB NOT NULL,  -- all but the title and the text
    words BLOB  -- NULL: they did not change
) STRICT;
CREATE INDEX undo_wordings ON undo_posts (id) WHERE words IS NOT NULL;
CREATE TRIGGER earlier_words_go_with_posts AFTER UPDATE OF reshaped ON revision BEGIN
    DELETE FROM undo_posts WHERE words IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM posts WHERE posts.id = undo_posts.id);
END;

-- Those of its posts that a live source has given since. They stay as they are.
CREATE TABLE undo_spared (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- The rows that it changed in other tables, as JSON. NULL: there was, or is, no such row.
CREATE TABLE undo_rows (
    source TEXT NOT NULL,
    row_key TEXT NOT NULL,
    member TEXT NOT NULL,
    other TEXT NOT NULL,
    earlier TEXT,
    later TEXT,
    PRIMARY KEY (source, row_key)
) STRICT, WITHOUT ROWID;
