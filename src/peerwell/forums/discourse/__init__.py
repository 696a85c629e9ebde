"""Discourse: its backups, saved threads, API, webhook and sign-in."""
