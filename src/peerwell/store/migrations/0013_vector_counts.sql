-- Lets vectors be counted without being read.
CREATE INDEX vectors_by_model ON vectors (model);
