-- Whatever opens the site is kept as a hash: argon2 for passwords, SHA-256 for random tokens.

CREATE TABLE staff (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    password_hash TEXT NOT NULL DEFAULT ''  -- empty: signs in by link alone
) STRICT;

CREATE TABLE sessions (
    token_hash TEXT PRIMARY KEY,
    staff_id INTEGER NOT NULL REFERENCES staff ON DELETE CASCADE,
    by_link INTEGER NOT NULL,
    expires_at REAL NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE sign_in_links (
    token_hash TEXT PRIMARY KEY,
    staff_id INTEGER NOT NULL REFERENCES staff ON DELETE CASCADE,
    expires_at REAL NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE api_keys (
    token_hash TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL UNIQUE,
    scopes TEXT NOT NULL,
    created_at REAL NOT NULL
) STRICT, WITHOUT ROWID;

-- Where the site was last served, so that a link made at the command line leads to it.
CREATE TABLE site (id INTEGER PRIMARY KEY CHECK (id = 1), address TEXT NOT NULL) STRICT;

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    file_name TEXT NOT NULL,
    state TEXT NOT NULL,
    created_at REAL NOT NULL,
    message TEXT NOT NULL DEFAULT '',
    report TEXT NOT NULL DEFAULT 'null'  -- an import's counts and notices, as JSON
) STRICT;
