-- Where a document comes from (a journal, site or publisher), and when it was published.
ALTER TABLE documents ADD COLUMN source TEXT NOT NULL DEFAULT '';
ALTER TABLE documents ADD COLUMN published_at REAL;
