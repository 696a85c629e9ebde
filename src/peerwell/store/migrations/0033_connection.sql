-- The live forum that the workspace follows. Its passwords are in the vault.
CREATE TABLE connection (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    kind TEXT NOT NULL,
    fields TEXT NOT NULL,  -- JSON
    connected_at REAL NOT NULL,
    synced_at REAL,  -- when a sync last reached its end
    position TEXT  -- JSON, in the kind's own shape
) STRICT;

INSERT INTO connection (id, kind, fields, connected_at)
SELECT 1, 'discourse', json_object('address', json_extract(state, '$.address')),
    json_extract(state, '$.started_at')
FROM sync_forum;
