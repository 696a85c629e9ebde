"""The command for themes."""
