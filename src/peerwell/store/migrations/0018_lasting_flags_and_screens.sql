-- A flag outlasts its post's edits and removal, so it says whose post it was, where and when.
-- It still holds none of the words. Erasure finds it by its author.
ALTER TABLE flags ADD COLUMN author TEXT NOT NULL DEFAULT '';
ALTER TABLE flags ADD COLUMN author_name TEXT NOT NULL DEFAULT '';
ALTER TABLE flags ADD COLUMN thread_id TEXT NOT NULL DEFAULT '';
ALTER TABLE flags ADD COLUMN posted_at REAL NOT NULL DEFAULT 0;
ALTER TABLE flags ADD COLUMN reworded_at REAL;  -- when Peerwell learnt of it, as is the next
ALTER TABLE flags ADD COLUMN removed_at REAL;
CREATE INDEX crisis_flags_by_thread ON flags (thread_id) WHERE kind = 'crisis';

-- Changed words give a flag a new id, so that nobody decides on words that they have not seen.
-- Its earlier ids, which alerts link to, still lead to it.
CREATE TABLE former_flags (
    id INTEGER PRIMARY KEY,
    flag INTEGER NOT NULL REFERENCES flags ON UPDATE CASCADE ON DELETE CASCADE
) STRICT;
CREATE INDEX former_flags_by_flag ON former_flags (flag);

-- The decision '' is an undo that opened the flag again.
DROP TRIGGER IF EXISTS flags_go_with_posts;
ALTER TABLE flag_decisions ADD COLUMN made TEXT NOT NULL DEFAULT ''
    CHECK (made IN ('confirm', 'clear', 'handled', 'release', ''));
UPDATE flag_decisions SET made = decision;
ALTER TABLE flag_decisions DROP COLUMN decision;
ALTER TABLE flag_decisions RENAME COLUMN made TO decision;

-- Flags that an edit has lost. Those that withheld their post open again.
INSERT INTO flags (post_id, kind, post_key, digest, score, fingerprint, decision, reworded_at)
    SELECT post_id, kind, p.key, '', 0, '', iif(decision IN ('clear', 'release'), decision, ''),
        max(at, coalesce(p.edited_at, at))
    FROM flag_decisions d JOIN posts p ON p.id = d.post_id
    WHERE serial = (SELECT max(serial) FROM flag_decisions WHERE (post_id, kind) = (d.post_id, d.kind))
        AND NOT EXISTS (SELECT 1 FROM flags WHERE (post_id, kind) = (d.post_id, d.kind));

UPDATE flags SET (author, author_name, thread_id, posted_at) =
    (p.author, coalesce(m.name, ''), p.thread_id, p.created_at)
    FROM posts p LEFT JOIN members m ON m.id = p.author WHERE p.id = flags.post_id;

-- Whatever removes a post marks the revision as reshaped. A flag that withholds it stays, for the
-- author's sake and in case the post returns.
CREATE TRIGGER flags_note_removals AFTER UPDATE OF reshaped ON revision BEGIN
    DELETE FROM flags WHERE removed_at IS NULL AND decision IN ('clear', 'release')
        AND NOT EXISTS (SELECT 1 FROM posts WHERE id = post_id AND recipient = '');
    UPDATE flags SET removed_at = strftime('%s', 'now'), digest = '' WHERE removed_at IS NULL
        AND NOT EXISTS (SELECT 1 FROM posts WHERE id = post_id AND recipient = '');
END;

CREATE TRIGGER decisions_go_with_flags AFTER DELETE ON flags BEGIN
    DELETE FROM flag_decisions WHERE post_id = old.post_id AND kind = old.kind;
    DELETE FROM alerts WHERE post_id = old.post_id AND old.kind = 'crisis';
END;

-- The screens that a community made or changed, each as the bytes of a model file.
CREATE TABLE screens (kind TEXT PRIMARY KEY, checksum TEXT NOT NULL, content BLOB NOT NULL) STRICT;
-- Opening the workspace fills these from their files. One that stays empty is reported as lost.
INSERT INTO screens SELECT kind, '', x'' FROM screen_passes
    WHERE kind NOT IN ('crisis', 'eating_disorder');

ALTER TABLE help_requests ADD COLUMN asked_by TEXT NOT NULL DEFAULT '';
