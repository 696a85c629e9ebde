"""The Topics page, and the studies' reports."""
