"""phpBB 3."""
