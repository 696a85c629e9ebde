"""How two opposing camps post, mix and affect each other: Crain (2012), chapter 4.

See docs/methods/camps.md.
"""

from peerwell.research.camps.analysis import CampReport
from peerwell.research.camps.statistics import Missing

__all__ = ["CampReport", "Missing"]
