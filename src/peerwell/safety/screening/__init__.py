"""Runs the screens over the stored posts, at two speeds."""
