-- An answer that its labeller has asked to give again. It keeps its place in the order meanwhile.
ALTER TABLE label_answers ADD COLUMN undone INTEGER NOT NULL DEFAULT 0;
