"""Brings an export's or a live forum's records into the store."""
