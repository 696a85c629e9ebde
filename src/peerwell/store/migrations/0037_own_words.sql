-- Wordings that the community added to the vocabulary, for a shipped concept or one of its own.
CREATE TABLE own_words (
    wording TEXT PRIMARY KEY,
    concept TEXT NOT NULL,  -- its id, if it is a shipped one
    name TEXT NOT NULL,  -- serves where the shipped vocabulary lacks that id
    kind TEXT NOT NULL
) STRICT, WITHOUT ROWID;
