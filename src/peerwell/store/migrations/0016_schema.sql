-- The oldest schema that was released. Each later script takes a workspace to its own number.
-- Times are seconds since 1970, UTC. Lists are joined with "|". Absent text is ''.

-- ==== Content ====

-- One counter numbers posts, documents and retirements, and never repeats. Content that changes
-- is retired and stored under a new key, so a cache catches up by reading keys above its last.
CREATE TABLE revision (
    latest INTEGER NOT NULL,
    reshaped INTEGER NOT NULL,  -- the last that removed a post, or changed its author, place or time
    erased INTEGER NOT NULL DEFAULT 0,  -- the last at which an erasure removed posts
    closed INTEGER NOT NULL DEFAULT 0  -- the last at which a group or thread ceased to be open
) STRICT;
INSERT INTO revision (latest, reshaped) VALUES (0, 0);

CREATE TABLE retired (key INTEGER PRIMARY KEY, revision INTEGER NOT NULL) STRICT;
CREATE INDEX retired_by_revision ON retired (revision);

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

-- A row with a recipient is a private tie: it has no thread, group, title or text.
CREATE TABLE posts (
    key INTEGER PRIMARY KEY,
    position INTEGER NOT NULL,  -- its first key: the order of arrival, which an edit keeps
    id TEXT NOT NULL UNIQUE,
    thread_id TEXT NOT NULL,
    parent_id TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at REAL NOT NULL,
    recipient TEXT NOT NULL,
    group_ids TEXT NOT NULL,
    channel TEXT NOT NULL,
    url TEXT NOT NULL,
    tags TEXT NOT NULL,
    views INTEGER,
    likes INTEGER,
    edited_at REAL,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    CHECK (recipient = '' OR thread_id || group_ids || title || text = '')
) STRICT;
CREATE INDEX posts_by_thread ON posts (thread_id, created_at, author);
CREATE INDEX posts_by_author ON posts (author, created_at, recipient);
CREATE INDEX posts_by_time ON posts (created_at);
CREATE INDEX posts_without_words ON posts (key) WHERE title = '' AND text = '';
CREATE INDEX posts_by_recipient ON posts (recipient) WHERE recipient != '';
-- A search within dates checks thousands of scattered keys. This spares it the posts' own pages.
CREATE INDEX post_times_by_key ON posts (key, created_at);

-- A row with no id, and a date like 03/04/2024: a hash of it as written, and the post it became.
CREATE TABLE row_spellings (spelling TEXT PRIMARY KEY, post_id TEXT NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX row_spellings_by_post ON row_spellings (post_id);

CREATE TRIGGER spellings_go_with_posts AFTER DELETE ON posts BEGIN
    DELETE FROM row_spellings WHERE post_id = old.id;
END;

-- When a post or thread was last seen not to be public, so that an older export cannot restore it.
CREATE TABLE withdrawn (
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    as_of REAL NOT NULL,
    PRIMARY KEY (kind, id)
) STRICT, WITHOUT ROWID;

-- Derived from the posts that are kept, never copied from a source: its counters can leak.
CREATE TABLE threads (
    id TEXT PRIMARY KEY,
    opening_key INTEGER NOT NULL,
    author TEXT NOT NULL,
    title TEXT NOT NULL,  -- the opening post's title, or else its first words
    url TEXT NOT NULL,
    created_at REAL NOT NULL,
    last_post_at REAL NOT NULL,
    first_reply_at REAL,  -- by someone other than the opener
    posts INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX threads_by_time ON threads (created_at);
CREATE INDEX threads_by_author ON threads (author, created_at);

-- Derived: a post's own groups, or else those of the post that opened its thread.
CREATE TABLE post_groups (
    post_key INTEGER NOT NULL REFERENCES posts ON DELETE CASCADE,
    group_id TEXT NOT NULL,
    created_at REAL NOT NULL,
    PRIMARY KEY (post_key, group_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX post_groups_by_group ON post_groups (group_id, created_at);

CREATE TABLE groups (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,  -- the id, where the source gives no name
    url TEXT NOT NULL DEFAULT ''
) STRICT, WITHOUT ROWID;

CREATE TABLE members (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,  -- the id, where the source gives no name
    url TEXT NOT NULL DEFAULT '',
    suggestible INTEGER NOT NULL DEFAULT 1,
    -- Derived from public posts alone.
    first_post_at REAL,
    last_post_at REAL,
    posts INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

-- The library.
CREATE TABLE documents (
    key INTEGER PRIMARY KEY,
    collection TEXT NOT NULL,
    id TEXT NOT NULL,
    url TEXT NOT NULL,
    technicality REAL,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    source TEXT NOT NULL DEFAULT '',  -- its journal, site or publisher
    published_at REAL,
    UNIQUE (collection, id)
) STRICT;
CREATE INDEX documents_by_url ON documents (url);

-- The addresses of retracted papers, so that an older file cannot bring one back.
CREATE TABLE retractions (url TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- A technicality that was given for a whole collection. It also holds for later documents.
CREATE TABLE collection_labels (
    collection TEXT PRIMARY KEY,
    technicality REAL NOT NULL
) STRICT;

-- Unit vectors as little-endian float16, a row for each passage of a post or document.
CREATE TABLE vectors (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    key INTEGER NOT NULL UNIQUE,
    model TEXT NOT NULL,
    passages INTEGER NOT NULL,
    data BLOB NOT NULL
) STRICT;
-- Lets vectors be counted without being read.
CREATE INDEX vectors_by_model ON vectors (model);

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

-- Derived by `fit`, for suggestions to read. `as_of` is the time of the newest post that it saw.
CREATE TABLE group_status (
    group_id TEXT PRIMARY KEY REFERENCES groups ON DELETE CASCADE,
    status TEXT NOT NULL,
    as_of REAL NOT NULL
) STRICT, WITHOUT ROWID;

-- ==== Who may see what ====

-- Who may read a group. A group with no row is open. Rows outlive the group's posts, so that a
-- post that arrives later is covered, and an older export cannot undo what a newer one said.
CREATE TABLE group_access (
    group_id TEXT PRIMARY KEY,
    restricted INTEGER NOT NULL,
    as_of REAL NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE group_readers (
    group_id TEXT NOT NULL REFERENCES group_access ON DELETE CASCADE,
    member TEXT NOT NULL,
    PRIMARY KEY (group_id, member)
) STRICT, WITHOUT ROWID;

-- When the newest whole copy of the forum was made. Each copy replaces the three tables below.
CREATE TABLE snapshot (as_of REAL) STRICT;
INSERT INTO snapshot VALUES (NULL);

-- Kept apart from `members`, which other sources overwrite without seeing hidden profiles.
CREATE TABLE snapshot_members (
    member TEXT PRIMARY KEY,
    suggestible INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE thread_reads (
    member TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    PRIMARY KEY (member, thread_id)
) STRICT, WITHOUT ROWID;

-- Each pair is here both ways round, so nothing says who muted whom.
CREATE TABLE blocks (
    member TEXT NOT NULL,
    other TEXT NOT NULL,
    PRIMARY KEY (member, other)
) STRICT, WITHOUT ROWID;

-- ==== Safety ====

-- Every post with a key up to `screened` has been screened. The gate withholds the rest.
CREATE TABLE screening (screened INTEGER NOT NULL) STRICT;
INSERT INTO screening VALUES (0);

-- The screens in force. One that has changed has yet to see the keys above `reached`, up to `goal`.
CREATE TABLE screen_passes (
    kind TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    reached INTEGER NOT NULL,
    goal INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- A flag is about one wording of a post: changed words get a new flag, with a new id.
-- No table here holds a post's words, or has a foreign key to it: imports store a post anew.
CREATE TABLE flags (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    post_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    post_key INTEGER NOT NULL,  -- of the version last screened
    digest TEXT NOT NULL,
    score REAL NOT NULL,
    fingerprint TEXT NOT NULL,  -- of the screen that last raised it
    decision TEXT NOT NULL,  -- the latest on these words, or ''
    UNIQUE (post_id, kind)
) STRICT;
CREATE INDEX flags_by_key ON flags (post_key);

CREATE TABLE flag_decisions (
    serial INTEGER PRIMARY KEY,
    post_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    digest TEXT NOT NULL,
    decision TEXT NOT NULL CHECK (decision IN ('confirm', 'clear', 'handled', 'release')),
    moderator TEXT NOT NULL,
    at REAL NOT NULL
) STRICT;
CREATE INDEX flag_decisions_by_post ON flag_decisions (post_id, kind);

-- Posts that came as they were written, not in an export, and are still to be screened.
CREATE TABLE live_posts (key INTEGER PRIMARY KEY) STRICT;

-- Calls to the crisis webhook that are still to be made.
CREATE TABLE alerts (
    post_id TEXT PRIMARY KEY,
    attempts INTEGER NOT NULL DEFAULT 0,
    due_at REAL NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

-- Whatever removes a post marks the revision as reshaped.
CREATE TRIGGER flags_go_with_posts AFTER UPDATE OF reshaped ON revision BEGIN
    DELETE FROM flags WHERE NOT EXISTS (SELECT 1 FROM posts WHERE id = post_id AND recipient = '');
    DELETE FROM flag_decisions
        WHERE NOT EXISTS (SELECT 1 FROM posts WHERE id = post_id AND recipient = '');
    DELETE FROM alerts WHERE NOT EXISTS (SELECT 1 FROM posts WHERE id = post_id AND recipient = '');
END;

-- ==== Suggestions ====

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

-- ==== Labelling ====

CREATE TABLE label_projects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    scheme TEXT NOT NULL,  -- JSON
    samples TEXT NOT NULL DEFAULT '[]'  -- JSON: the source, method, size and seed of each draw
) STRICT;

-- An item from a post holds the post's id and none of its words. It cannot be a foreign key,
-- since an import stores a changed post anew.
CREATE TABLE label_items (
    serial INTEGER PRIMARY KEY,  -- the order in which items are offered
    id TEXT NOT NULL UNIQUE,  -- random, so that answers to another project never fit this one
    project INTEGER NOT NULL REFERENCES label_projects ON DELETE CASCADE,
    source TEXT NOT NULL,  -- its id among the posts, or in the scan or table
    post_key INTEGER,  -- of the version last seen; NULL if it is not from a post
    digest TEXT NOT NULL,  -- of the words that the answers are about
    text TEXT NOT NULL,
    issue TEXT NOT NULL,
    probability REAL,
    drawn TEXT NOT NULL CHECK (drawn IN ('stratified', 'uncertainty', 'given')),
    CHECK (post_key IS NULL OR text = '')
) STRICT;
CREATE INDEX label_items_by_project ON label_items (project);
CREATE INDEX label_items_of_posts ON label_items (source) WHERE post_key IS NOT NULL;

CREATE TABLE label_answers (
    serial INTEGER PRIMARY KEY,  -- the order in which they came
    item INTEGER NOT NULL REFERENCES label_items ON DELETE CASCADE,
    labeller TEXT NOT NULL,
    option TEXT,  -- NULL: skipped
    UNIQUE (item, labeller)
) STRICT;

-- Whatever removes a post marks the revision as reshaped.
CREATE TRIGGER label_items_go_with_posts AFTER UPDATE OF reshaped ON revision BEGIN
    DELETE FROM label_items WHERE post_key IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM posts WHERE id = source AND recipient = '');
END;

-- ==== Accounts and jobs ====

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

-- Members who signed in through the forum. They need not have posted, so nothing is referenced.
CREATE TABLE member_sessions (
    token_hash TEXT PRIMARY KEY,
    member TEXT NOT NULL,
    username TEXT NOT NULL,
    expires_at REAL NOT NULL
) STRICT, WITHOUT ROWID;

-- The nonces of finished sign-ins, kept until they would have been too old anyway.
CREATE TABLE spent_nonces (
    nonce_hash TEXT PRIMARY KEY,
    expires_at REAL NOT NULL
) STRICT, WITHOUT ROWID;

-- ==== A live forum ====

-- The one forum that this workspace follows, as JSON. It never holds a key or a secret.
CREATE TABLE sync_forum (id INTEGER PRIMARY KEY CHECK (id = 1), state TEXT NOT NULL) STRICT;

-- A topic is due while there is news of it from after its last reading began.
CREATE TABLE sync_topics (
    id TEXT PRIMARY KEY,
    mark TEXT NOT NULL DEFAULT '',  -- a digest of its line in the forum's list
    news_at REAL NOT NULL DEFAULT 0,
    read_at REAL NOT NULL DEFAULT 0,
    tried_at REAL NOT NULL DEFAULT 0,
    reached INTEGER NOT NULL DEFAULT 0,  -- if it is too long to list: the last post number read
    whole_at REAL NOT NULL DEFAULT 0  -- and its last whole reading
) STRICT, WITHOUT ROWID;

-- `held` members are out of suggestions on the word of sync alone, so sync may let them back.
CREATE TABLE sync_members (
    member TEXT PRIMARY KEY REFERENCES members ON DELETE CASCADE,
    held INTEGER NOT NULL DEFAULT 0,
    tried_at REAL NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

-- What an import says of a member is not for sync to undo.
CREATE TRIGGER imports_overrule_sync AFTER UPDATE OF suggestible ON members BEGIN
    UPDATE sync_members SET held = 0 WHERE member = new.id;
END;

-- ==== Data rights ====

-- The block list: keyed hashes of erased members' ids, and of their posts' ids.
CREATE TABLE erasures (digest TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- The first key is the workspace's own. A restore may bring those of the workspace it replaces.
CREATE TABLE erasure_keys (serial INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE) STRICT;
INSERT INTO erasure_keys (key) VALUES (hex(randomblob(32)));

-- What erasures have yet to do outside the tables. It is saved with them, so a kill loses none.
CREATE TABLE erasure_chores (serial INTEGER PRIMARY KEY AUTOINCREMENT, chore TEXT NOT NULL) STRICT;

-- Threads whose opening post has gone, with the groups that the replies had from the opening post.
CREATE TABLE orphaned_threads (
    thread_id TEXT PRIMARY KEY,
    group_ids TEXT NOT NULL,
    opened_at REAL NOT NULL,  -- an earlier post that arrives late is the true opener
    opening_id TEXT  -- NULL: it was erased, and cannot return
) STRICT, WITHOUT ROWID;

-- Screens that had to forget their training, with the fingerprint of what replaced each.
CREATE TABLE screen_resets (kind TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, at REAL NOT NULL)
    STRICT, WITHOUT ROWID;

-- Each holds a copy of the block list, which every erasure brings up to date.
CREATE TABLE backup_folders (path TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE audit (
    serial INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    target TEXT NOT NULL  -- a member's id alone, or a kind and an id, as in "group 12"
) STRICT;
