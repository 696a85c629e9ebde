"""The database, its schema, the gate, and the queries that several features share."""
