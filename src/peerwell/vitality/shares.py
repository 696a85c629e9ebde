"""A share of those who have had the whole of the time allowed."""

from dataclasses import dataclass

from peerwell.stats.metrics import share_estimate


@dataclass(frozen=True)
class Share:
    """`count` out of `of`, leaving out `too_recent` who have not had the whole time yet."""

    count: int
    of: int
    too_recent: int

    @property
    def value(self) -> float | None:
        return self.count / self.of if self.of else None

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% score interval, which holds up for the small counts of a quiet week."""
        if not self.of:
            return 0.0, 1.0
        return share_estimate(self.count / self.of, self.of)[1:]
