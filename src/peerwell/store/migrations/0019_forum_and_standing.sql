-- When a webhook announced something in a topic that the forum then failed to give.
ALTER TABLE sync_topics ADD COLUMN missed_at REAL;
CREATE INDEX missed_topics ON sync_topics (missed_at) WHERE missed_at IS NOT NULL;

-- Sessions are now short, and renewed through the forum.
DELETE FROM member_sessions;

-- Members who may have been anonymised or deleted on the forum, until there is proof or an answer.
CREATE TABLE doubted_members (
    member TEXT PRIMARY KEY REFERENCES members ON DELETE CASCADE,
    kind TEXT NOT NULL,  -- renamed or deleted
    name TEXT NOT NULL,  -- the one that they had, which others' posts may still mention
    checked INTEGER NOT NULL DEFAULT 0  -- the forum has been asked for proof
) STRICT, WITHOUT ROWID;

-- Discourse names an anonymised member "anon" and digits, but anyone may take such a name.
CREATE TRIGGER renamed_as_if_anonymised AFTER UPDATE OF name ON members
WHEN new.name != old.name AND old.name != old.id AND new.url LIKE '/u/%' BEGIN
    INSERT INTO doubted_members VALUES (new.id, 'renamed', old.name, 0)
        ON CONFLICT DO UPDATE SET checked = 0;
    DELETE FROM doubted_members WHERE member = new.id
        AND (new.name NOT GLOB 'anon[0-9]*' OR new.name GLOB 'anon*[^0-9]*');
END;

-- The last word on each thing that a restore must not undo. It is copied into the erasure list.
CREATE TABLE rulings (
    kind TEXT NOT NULL,  -- opt-out, bar, revoked key, removed staff or new password
    member TEXT NOT NULL,
    item TEXT NOT NULL,  -- a key's hash, or an account's id and name
    holds INTEGER NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (kind, member, item)
) STRICT, WITHOUT ROWID;

-- Folders whose erasure list is behind the database. '' is the workspace.
CREATE TABLE stale_lists (serial INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL) STRICT;

-- Folders in which a backup or an export is being written, so that a killed one's draft is found.
CREATE TABLE draft_folders (serial INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL) STRICT;

CREATE TRIGGER rulings_reach_lists AFTER INSERT ON rulings BEGIN
    INSERT INTO stale_lists (path) SELECT '' UNION SELECT path FROM backup_folders;
END;
CREATE TRIGGER changed_rulings_reach_lists AFTER UPDATE ON rulings BEGIN
    INSERT INTO stale_lists (path) SELECT '' UNION SELECT path FROM backup_folders;
END;
INSERT INTO rulings SELECT kind, member, '', 1, since FROM restrictions;

CREATE TRIGGER restriction_made AFTER INSERT ON restrictions BEGIN
    INSERT INTO rulings VALUES (new.kind, new.member, '', 1, (julianday() - 2440587.5) * 86400)
        ON CONFLICT DO UPDATE SET holds = 1, at = excluded.at;
END;
CREATE TRIGGER restriction_lifted AFTER DELETE ON restrictions BEGIN
    UPDATE rulings SET holds = 0, at = (julianday() - 2440587.5) * 86400
        WHERE kind = old.kind AND member = old.member;
END;
CREATE TRIGGER key_revoked AFTER DELETE ON api_keys BEGIN
    INSERT INTO rulings VALUES
        ('revoked key', '', old.token_hash, 1, (julianday() - 2440587.5) * 86400)
        ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER staff_removed AFTER DELETE ON staff BEGIN
    INSERT INTO rulings VALUES
        ('removed staff', '', old.id || ' ' || old.folded_name, 1, (julianday() - 2440587.5) * 86400)
        ON CONFLICT DO UPDATE SET at = excluded.at;
END;
CREATE TRIGGER password_changed AFTER UPDATE OF password_hash ON staff
WHEN old.password_hash != '' BEGIN
    INSERT INTO rulings VALUES
        ('new password', '', old.id || ' ' || old.folded_name, 1, (julianday() - 2440587.5) * 86400)
        ON CONFLICT DO UPDATE SET at = excluded.at;
END;
