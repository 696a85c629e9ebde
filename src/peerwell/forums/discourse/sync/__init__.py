"""Keeps a workspace level with a live Discourse forum, by its API and its webhook."""
