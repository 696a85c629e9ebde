"""Commands for the published methods."""
