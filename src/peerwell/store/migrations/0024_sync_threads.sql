ALTER TABLE sync_topics RENAME TO sync_threads;
DROP INDEX missed_topics;
CREATE INDEX missed_threads ON sync_threads (missed_at) WHERE missed_at IS NOT NULL;
