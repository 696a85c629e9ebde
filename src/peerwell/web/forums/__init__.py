"""Where each forum program sends its events."""
