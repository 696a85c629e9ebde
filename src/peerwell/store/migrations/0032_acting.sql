-- The forum account as which Peerwell acts, and what it may do. Its key is among the secrets.
CREATE TABLE forum_bot (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    user_id TEXT NOT NULL,
    name TEXT NOT NULL,
    flags_since REAL,  -- NULL: it raises no flags
    messages_since REAL  -- NULL: it sends no messages
) STRICT;

-- What is to be done on the forum, and what was. It holds no words of a post or a message.
CREATE TABLE forum_actions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL CHECK (kind IN ('flag', 'message')),
    subject TEXT NOT NULL,  -- the flagged post, or the thread that is asked about
    member TEXT NOT NULL,  -- the post's author, or who is asked
    flag INTEGER NOT NULL DEFAULT 0,
    wording_hash TEXT NOT NULL DEFAULT '',  -- of the message that staff saw
    asked_by TEXT NOT NULL DEFAULT '',
    -- While it is 'sending', the forum may or may not have it.
    state TEXT NOT NULL DEFAULT 'waiting'
        CHECK (state IN ('waiting', 'sending', 'sent', 'dropped', 'failed', 'unknown')),
    problem TEXT NOT NULL DEFAULT '',
    seen INTEGER NOT NULL DEFAULT 0,  -- an admin has dealt with its failure
    attempts INTEGER NOT NULL DEFAULT 0,
    created_at REAL NOT NULL,
    due_at REAL NOT NULL DEFAULT 0,
    sent_at REAL,
    sync_resumes_at REAL NOT NULL,
    UNIQUE (kind, subject, member, flag)
) STRICT;
CREATE INDEX forum_actions_by_state ON forum_actions (state, seen);
