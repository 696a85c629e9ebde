"""Plain text from markup, words from text, and vectors from words."""
