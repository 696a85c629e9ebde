"""Readers that turn exports into records. They never touch the store."""

from typing import TYPE_CHECKING

from peerwell.lazy import exports

if TYPE_CHECKING:
    from peerwell.sources.library.files import read_documents
    from peerwell.sources.options import ReadOptions
    from peerwell.sources.table.posts import read_rows

__all__ = ["ReadOptions", "read_documents", "read_rows"]
__getattr__ = exports(
    __name__,
    {"read_documents": "library.files", "ReadOptions": "options", "read_rows": "table.posts"},
)
