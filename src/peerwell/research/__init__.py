"""Published methods and studies that serve no default."""
