"""Mailing lists, from mbox files."""
