"""What the detectors see of a passage: its hashed wording, and a tuned encoder's vectors."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from peerwell.arrays import Floats
from peerwell.classify.classifiers import Rows
from peerwell.classify.encoder import MINILM, Embedder
from peerwell.errors import ModelUnavailableError
from peerwell.files import digest
from peerwell.mentions.passages import Passage, spoken
from peerwell.mentions.wording import Wording

ADAPTER = Path(__file__).parent / "data" / "adapter.npz"
DENSE_WIDTHS = {"fast": 0, "accurate": 2 * 384}


def describe(recipe: str, passages: Sequence[Passage]) -> Rows:
    return Rows(Wording(passages).hashed(), vectors(recipe, passages))


def vectors(recipe: str, passages: Sequence[Passage]) -> Floats:
    dense = np.zeros((len(passages), DENSE_WIDTHS[recipe]), np.float32)
    if recipe == "accurate":
        for row, passage in enumerate(passages):
            dense[row] = _embedded(passage)
    return dense


@cache
def encoder_of(recipe: str) -> str | None:
    """Names the adapter that a recipe reads through. Weights fitted on another mean nothing."""
    return digest(ADAPTER.read_bytes()) if recipe == "accurate" else None


@cache
def embedder() -> Embedder:
    try:
        return Embedder(MINILM, download=True, adapter=ADAPTER)
    except ModelUnavailableError as error:
        raise ModelUnavailableError(
            f"{error} The `accurate` detector needs it; `fast` needs no download."
        ) from error


def _embedded(passage: Passage) -> Floats:
    """The passage's vector, then its terms' in context, which tells the sense they are used in."""
    text, spans = spoken(passage)
    states, offsets = embedder().token_states(text)
    inside = [any(a <= start < end <= b for a, b in spans) for start, end in offsets]
    means = states.mean(axis=0), (states[inside] if any(inside) else states).mean(axis=0)
    return np.concatenate([mean / np.linalg.norm(mean) for mean in means])
