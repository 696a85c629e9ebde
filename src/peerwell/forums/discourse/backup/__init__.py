"""A Discourse backup, read twice: first to learn what is public, and then for the text."""
