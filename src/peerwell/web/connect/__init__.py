"""The page that connects a live forum."""
