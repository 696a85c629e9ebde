"""Signing in, and the pages that manage staff and API keys."""
