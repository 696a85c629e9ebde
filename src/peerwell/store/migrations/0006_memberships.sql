-- Both hold people who have never posted, so neither refers to `members`.
CREATE TABLE sign_ups (member TEXT PRIMARY KEY, at REAL NOT NULL) STRICT, WITHOUT ROWID;

-- The member joined between the two times, which are equal if the moment is known.
-- A group that loses its last public post takes its memberships with it.
CREATE TABLE memberships (
    group_id TEXT NOT NULL REFERENCES groups ON DELETE CASCADE,
    member TEXT NOT NULL,
    earliest REAL,  -- NULL: not known
    latest REAL NOT NULL,
    PRIMARY KEY (group_id, member)
) STRICT, WITHOUT ROWID;
CREATE INDEX memberships_by_member ON memberships (member);
