"""The pages on groups and activity."""
