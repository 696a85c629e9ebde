"""Readers that turn exports into records. They never touch the store."""

from peerwell.sources.library.files import read_documents
from peerwell.sources.options import ReadOptions
from peerwell.sources.table.posts import read_rows

__all__ = ["ReadOptions", "read_documents", "read_rows"]
