-- Following a forum through its database. None of these holds a word of it.

-- The server's checksum of each block of ids when it was last read. Empty: it has yet to be.
CREATE TABLE sql_digests (
    kind TEXT NOT NULL,
    block INTEGER NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (kind, block)
) STRICT, WITHOUT ROWID;

-- Posts that await a moderator's approval, and are news when they get it.
CREATE TABLE sql_waiting (post INTEGER PRIMARY KEY) STRICT;
