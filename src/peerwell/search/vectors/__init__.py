"""Search by meaning: the vectors of texts, and finding those nearest to a query."""
