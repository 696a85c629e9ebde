"""Follows a forum through a read-only account on its database."""
