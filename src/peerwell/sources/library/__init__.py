"""The library's documents, with one reader for each format."""

from peerwell.sources.library.files import read_documents

__all__ = ["read_documents"]
