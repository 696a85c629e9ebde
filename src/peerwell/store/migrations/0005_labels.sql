CREATE TABLE label_projects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    scheme TEXT NOT NULL,  -- JSON
    samples TEXT NOT NULL DEFAULT '[]'  -- JSON: the source, method, size and seed of each draw
) STRICT;

-- An item from a post holds the post's id and none of its words. It cannot be a foreign key,
-- since an import stores a changed post anew.
CREATE TABLE label_items (
    serial INTEGER PRIMARY KEY,  -- the order in which items are offered
    id TEXT NOT NULL UNIQUE,  -- random, so that answers to another project never fit this one
    project INTEGER NOT NULL REFERENCES label_projects ON DELETE CASCADE,
    source TEXT NOT NULL,  -- its id among the posts, or in the scan or table
    post_key INTEGER,  -- of the version last seen; NULL if it is not from a post
    digest TEXT NOT NULL,  -- of the words that the answers are about
    text TEXT NOT NULL,
    issue TEXT NOT NULL,
    probability REAL,
    drawn TEXT NOT NULL CHECK (drawn IN ('stratified', 'uncertainty', 'given')),
    CHECK (post_key IS NULL OR text = '')
) STRICT;
CREATE INDEX label_items_by_project ON label_items (project);
CREATE INDEX label_items_of_posts ON label_items (source) WHERE post_key IS NOT NULL;

CREATE TABLE label_answers (
    serial INTEGER PRIMARY KEY,  -- the order in which they came
    item INTEGER NOT NULL REFERENCES label_items ON DELETE CASCADE,
    labeller TEXT NOT NULL,
    option TEXT,  -- NULL: skipped
    UNIQUE (item, labeller)
) STRICT;

-- Whatever removes a post marks the revision as reshaped.
CREATE TRIGGER label_items_go_with_posts AFTER UPDATE OF reshaped ON revision BEGIN
    DELETE FROM label_items WHERE post_key IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM posts WHERE id = source AND recipient = '');
END;
