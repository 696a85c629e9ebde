-- The signs of the vectors whose serial / 4096 is `number`, so that a start reads few rows.
CREATE TABLE sign_packs (
    number INTEGER NOT NULL,
    model TEXT NOT NULL,
    keys BLOB NOT NULL,
    signs BLOB NOT NULL,
    PRIMARY KEY (number, model)
) STRICT;

-- No trace of a removed text stays in a pack. The embedding job makes the pack again.
CREATE TRIGGER unpack_signs AFTER DELETE ON vectors BEGIN
    DELETE FROM sign_packs WHERE number = old.serial / 4096;
END;
