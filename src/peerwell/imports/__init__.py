"""Imports exports and live posts, by the choices that the workspace has been given."""

from typing import TYPE_CHECKING

from peerwell.lazy import exports

if TYPE_CHECKING:
    from peerwell.imports.facade import Imports
    from peerwell.imports.formats import read_export
    from peerwell.store.merging.import_choices import Choice

__all__ = ["Choice", "Imports", "read_export"]
__getattr__ = exports(__name__, {"Choice": "facade", "Imports": "facade", "read_export": "formats"})
