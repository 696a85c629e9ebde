-- The sites whose pages the library keeps, and how each one's last refresh went.
CREATE TABLE websites (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    address TEXT NOT NULL UNIQUE,
    collection TEXT NOT NULL,
    technicality REAL,  -- a label for the collection, until it has documents to bear it
    requested_at REAL,  -- when a refresh was asked for, until it is done
    refreshed_at REAL,
    resting_until REAL NOT NULL DEFAULT 0,  -- as the site asked, with Retry-After
    halts INTEGER NOT NULL DEFAULT 0,  -- refreshes in a row that could not finish
    problem TEXT NOT NULL DEFAULT '',
    failures TEXT NOT NULL DEFAULT '[]'  -- JSON: each address that failed, with the cause
) STRICT;

-- What a refresh needs to know of each address. A page's document has the address as its id.
CREATE TABLE website_pages (
    website INTEGER NOT NULL REFERENCES websites ON DELETE CASCADE,
    url TEXT NOT NULL,
    stored INTEGER NOT NULL,  -- if it was, and the document is missing, an admin removed it
    state TEXT NOT NULL,  -- JSON
    PRIMARY KEY (website, url)
) STRICT, WITHOUT ROWID;
