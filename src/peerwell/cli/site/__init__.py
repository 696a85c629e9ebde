"""Commands that fill, serve and look after a workspace."""
