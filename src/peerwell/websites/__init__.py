"""Keeps the pages of a charity's own websites in the library."""
