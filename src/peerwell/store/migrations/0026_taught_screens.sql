-- What admins chose for a screen. A shipped or saved one with no row is on, at the standard step.
CREATE TABLE screen_choices (
    kind TEXT PRIMARY KEY,
    state TEXT NOT NULL DEFAULT 'on' CHECK (state IN ('draft', 'on', 'off')),
    sensitivity TEXT NOT NULL DEFAULT 'standard',
    taught INTEGER NOT NULL DEFAULT 0  -- whether it is learnt from the two tables below
) STRICT, WITHOUT ROWID;

CREATE TABLE screen_examples (
    serial INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    to_flag INTEGER NOT NULL,
    author TEXT NOT NULL  -- of the post that it was copied from, or ''
) STRICT;

-- A mark holds for one wording of a post.
CREATE TABLE screen_marks (
    kind TEXT NOT NULL,
    post_id TEXT NOT NULL,
    digest TEXT NOT NULL,
    to_flag INTEGER NOT NULL,
    author TEXT NOT NULL,
    PRIMARY KEY (kind, post_id)
) STRICT, WITHOUT ROWID;
