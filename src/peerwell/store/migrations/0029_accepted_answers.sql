-- 1 for a reply that the asker, or staff, marked as the answer to its thread.
ALTER TABLE posts ADD COLUMN accepted INTEGER NOT NULL DEFAULT 0;
