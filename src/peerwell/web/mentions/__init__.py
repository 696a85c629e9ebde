"""The Mentions page."""
