"""How two opposing camps post, mix and affect each other: Crain (2012), chapter 4.

See docs/camps.md.
"""

from peerwell.safety.camps.analysis import CampReport, analyse
from peerwell.safety.camps.statistics import Missing

__all__ = ["CampReport", "Missing", "analyse"]
