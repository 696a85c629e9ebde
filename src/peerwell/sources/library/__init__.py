"""The library's documents, with one reader for each format."""
