"""Removes a member from the tables, and keeps them out."""
