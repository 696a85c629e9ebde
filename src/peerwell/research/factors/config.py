"""The models that can be named, and the settings of one fit."""

from dataclasses import dataclass

from peerwell.errors import InputError

ENCODINGS = ("N", "B", "T", "L")
MAX_RANK = 64
_SHARING = {"pmf": 0.0, "cpmf": 1.0, "pcpmf": 0.8}
FACTOR_METHODS = (*_SHARING, *(f"bayesian-{name}" for name in _SHARING), "mixture")


@dataclass(frozen=True)
class FactorConfig:
    method: str = "cpmf"
    encoding: str = "B"
    rank: int = 10  # columns for each relation
    zero_weight: float = 0.3  # of a pair with no posts, where one with posts weighs 1
    penalty: float = 2.0
    sweeps: int = 12
    draws: int = 10  # Gibbs draws that are kept, after as many again of burn-in
    link_steps: int = 40
    seed: int = 0

    def __post_init__(self) -> None:
        for name, known in ((self.method, FACTOR_METHODS), (self.encoding, ENCODINGS)):
            if name not in known:
                raise InputError(f"{name!r} is not one of {', '.join(known)}.")
        if not 1 <= self.rank <= MAX_RANK:
            raise InputError(f"The rank must be from 1 to {MAX_RANK}, not {self.rank}.")
        if not (0 <= self.zero_weight <= 1 and self.penalty > 0):
            raise InputError("The zero_weight must be from 0 to 1, and the penalty above 0.")
        if min(self.sweeps, self.draws, self.link_steps) < 1 or self.seed < 0:
            raise InputError("Sweeps, draws and link_steps start at 1, and the seed at 0.")

    @property
    def bayesian(self) -> bool:
        return self.method.startswith("bayesian-")

    @property
    def can_be_fitted(self) -> bool:
        """L has no conjugate Gibbs step."""
        return not (self.bayesian and self.encoding == "L")

    @property
    def shared(self) -> int:
        """How many columns all relations have in common."""
        return int(self.rank * _SHARING[self.method.removeprefix("bayesian-")])
