"""Commands for search."""
