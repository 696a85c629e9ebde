"""A workspace's labelling projects. See docs/labelling.md."""

from peerwell.labelling.facade import Labelling
from peerwell.store.labels import Candidate

__all__ = ["Candidate", "Labelling"]
