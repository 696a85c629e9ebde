-- Where a document comes from (a journal, site or publisher), and when it was published.
ALTER TABLE documents ADD COLUMN source TEXT NOT NULL DEFAULT '';
ALTER TABLE documents ADD COLUMN published_at REAL;
CREATE INDEX documents_by_url ON documents (url);

-- The addresses of retracted papers, so that an older file cannot bring one back.
CREATE TABLE retractions (url TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- A technicality that was given for a whole collection. It also holds for later documents.
CREATE TABLE collection_labels (
    collection TEXT PRIMARY KEY,
    technicality REAL NOT NULL
) STRICT;
