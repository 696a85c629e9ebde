"""The Dialects page, and the studies' reports."""
