"""A workspace's labelling projects. See docs/guides/labelling.md."""

from peerwell.labelling.facade import Labelling
from peerwell.labelling.queries import Candidate

__all__ = ["Candidate", "Labelling"]
