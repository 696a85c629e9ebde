"""The bot on a Discourse forum, and the page on which a member stops its messages."""
