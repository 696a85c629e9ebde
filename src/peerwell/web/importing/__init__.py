"""Uploading an export, its preview, and undoing the last import."""
