"""Imports exports and live posts, by the choices that the workspace has been given."""

from peerwell.imports.facade import Imports
from peerwell.imports.formats import read_export
from peerwell.store.merging.import_choices import Choice

__all__ = ["Choice", "Imports", "read_export"]
