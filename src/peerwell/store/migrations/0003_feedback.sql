-- What people said and did about suggestions. Nothing here refers to a row of another table, so
-- it outlives imports, even one that removes a member for a while.

-- The last time that a group was suggested to a member.
CREATE TABLE impressions (
    group_id TEXT NOT NULL,
    member TEXT NOT NULL,
    at REAL NOT NULL,
    newcomer INTEGER NOT NULL,
    PRIMARY KEY (group_id, member)
) STRICT, WITHOUT ROWID;
CREATE INDEX impressions_by_time ON impressions (at);
CREATE INDEX impressions_on_newcomers ON impressions (group_id, at) WHERE newcomer;

CREATE TABLE help_requests (
    thread_id TEXT NOT NULL,
    member TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (thread_id, member)
) STRICT, WITHOUT ROWID;
CREATE INDEX help_requests_by_member ON help_requests (member, at);

CREATE TABLE dismissals (
    member TEXT NOT NULL,
    kind TEXT NOT NULL,  -- threads, groups or people
    item TEXT NOT NULL,
    PRIMARY KEY (member, kind, item)
) STRICT, WITHOUT ROWID;

-- An opt-out and a bar are separate rows, so that a member cannot undo what staff decided.
CREATE TABLE restrictions (
    member TEXT NOT NULL,
    kind TEXT NOT NULL,  -- opt-out or bar
    since REAL NOT NULL,
    PRIMARY KEY (member, kind)
) STRICT, WITHOUT ROWID;

-- The last replay of the history, as JSON. It holds figures only.
CREATE TABLE proof (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    made_at REAL NOT NULL,
    results TEXT NOT NULL
) STRICT;
