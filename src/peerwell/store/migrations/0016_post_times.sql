-- A search within dates checks thousands of scattered keys. This spares it the posts' own pages.
CREATE INDEX post_times_by_key ON posts (key, created_at);
