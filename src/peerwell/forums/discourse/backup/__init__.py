"""A Discourse backup, read twice: first to learn what is public, and then for the text."""

from peerwell.forums.discourse.backup.reader import is_discourse_backup, read_discourse_backup

__all__ = ["is_discourse_backup", "read_discourse_backup"]
