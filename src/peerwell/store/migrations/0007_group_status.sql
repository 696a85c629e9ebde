-- Derived by `fit`, for suggestions to read. `as_of` is the time of the newest post that it saw.
CREATE TABLE group_status (
    group_id TEXT PRIMARY KEY REFERENCES groups ON DELETE CASCADE,
    status TEXT NOT NULL,
    as_of REAL NOT NULL
) STRICT, WITHOUT ROWID;
