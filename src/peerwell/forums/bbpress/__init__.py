"""bbPress, the forum of WordPress sites."""
