-- The ids that a row with no id has made since its post was stored, after edits and other columns.
CREATE TABLE row_aliases (alias TEXT PRIMARY KEY, stored_id TEXT NOT NULL) STRICT, WITHOUT ROWID;
