-- An answer is accepted with no new revision, so the ranker looks for changes at each request.
CREATE INDEX accepted_by_time ON posts (created_at, position, accepted) WHERE accepted;
