"""Who says that they, or someone they know, have a health issue."""
