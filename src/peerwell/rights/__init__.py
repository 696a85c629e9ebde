"""Data rights: erasure, exports, backups and restores."""
