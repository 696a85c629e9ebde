-- Sealed with a key that lies beside the database, and that no backup holds.
CREATE TABLE secrets (name TEXT PRIMARY KEY, sealed BLOB NOT NULL) STRICT, WITHOUT ROWID;
