"""Feedback on suggestions, and their proof."""
