-- Each theme's identity, and what staff chose for it. It holds no member's words.
CREATE TABLE themes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL DEFAULT '',  -- given by staff
    hidden INTEGER NOT NULL DEFAULT 0,
    current INTEGER NOT NULL DEFAULT 1,  -- whether the last fit found it
    anchors TEXT NOT NULL,  -- the positions of a sample of its opening posts, as JSON
    size INTEGER NOT NULL,
    newest INTEGER NOT NULL  -- the last position that its fit read
) STRICT;
