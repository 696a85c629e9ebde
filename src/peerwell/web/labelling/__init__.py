"""The labellers' pages."""
