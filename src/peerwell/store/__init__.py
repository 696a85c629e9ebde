"""All SQL: the schema, its migrations, reads, writes and the visibility gate."""
