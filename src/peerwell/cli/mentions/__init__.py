"""Commands for health mentions."""
