-- Members who signed in through the forum. They need not have posted, so nothing is referenced.
CREATE TABLE member_sessions (
    token_hash TEXT PRIMARY KEY,
    member TEXT NOT NULL,
    username TEXT NOT NULL,
    expires_at REAL NOT NULL
) STRICT, WITHOUT ROWID;

-- The nonces of finished sign-ins, kept until they would have been too old anyway.
CREATE TABLE spent_nonces (
    nonce_hash TEXT PRIMARY KEY,
    expires_at REAL NOT NULL
) STRICT, WITHOUT ROWID;
