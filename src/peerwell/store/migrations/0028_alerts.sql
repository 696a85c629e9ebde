-- The people whom alerts go to, in turn.
CREATE TABLE alert_contacts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    position INTEGER NOT NULL,
    digest INTEGER NOT NULL DEFAULT 0
) STRICT;

-- The ways to reach them. Each address is in the vault. Channel 0 is the crisis webhook.
CREATE TABLE alert_channels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    contact INTEGER REFERENCES alert_contacts ON DELETE CASCADE,
    service TEXT NOT NULL,
    label TEXT NOT NULL DEFAULT '',
    problem TEXT NOT NULL DEFAULT '',  -- why the last try failed
    worked_at REAL,
    quiet_until REAL NOT NULL DEFAULT 0  -- alerts gather until then, and go as one
) STRICT;
INSERT INTO alert_channels (id, service) VALUES (0, 'webhook');

CREATE TEMP TABLE owed_calls AS SELECT * FROM alerts;
DROP TABLE alerts;

-- An alert on a post stays for as long as its flags do, as the record of who took it and when.
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    about TEXT NOT NULL CHECK (about IN ('flag', 'outage', 'digest')),
    post_id TEXT,
    subject TEXT NOT NULL DEFAULT '',  -- an outage's connection, or a digest's counts
    raised_at REAL NOT NULL,
    next_at REAL,  -- when it goes to the next contact
    taken_by TEXT,
    taken_at REAL,
    ended_at REAL  -- the outage is over, or a newer alert on the post stands in its place
) STRICT;
CREATE INDEX alerts_by_post ON alerts (post_id);
CREATE INDEX alerts_by_next ON alerts (next_at) WHERE next_at IS NOT NULL;

CREATE TABLE alert_deliveries (
    alert INTEGER NOT NULL REFERENCES alerts ON DELETE CASCADE,
    channel INTEGER NOT NULL REFERENCES alert_channels ON DELETE CASCADE,
    attempts INTEGER NOT NULL DEFAULT 0,  -- that failed
    due_at REAL DEFAULT 0,  -- NULL once it is sent, or no longer needed
    PRIMARY KEY (alert, channel)
) STRICT, WITHOUT ROWID;
CREATE INDEX alert_deliveries_owed ON alert_deliveries (channel) WHERE due_at IS NOT NULL;

INSERT INTO alerts (about, post_id, raised_at)
    SELECT 'flag', post_id, strftime('%s', 'now') FROM owed_calls;
INSERT INTO alert_deliveries (alert, channel) SELECT id, 0 FROM alerts;
DROP TABLE owed_calls;

-- Live connections whose last try failed.
CREATE TABLE outages (connection TEXT PRIMARY KEY, since REAL NOT NULL) STRICT, WITHOUT ROWID;
