"""Vectors that a search makes for its best matches, ahead of the embedding job."""

import threading

from peerwell.arrays import Floats
from peerwell.classify.encoder import Embedder
from peerwell.search.passages import passages
from peerwell.search.texts import Text
from peerwell.search.vectors.semantic import text_vectors

TEXTS_READ = 40
_PASSAGES_READ = 100  # about a second's work, however long the documents are
_TEXTS_KEPT = 5000


class EarlyVectors:
    """They stay in memory, since a search must not wait to write to the store."""

    def __init__(self) -> None:
        self._reading = threading.Lock()
        self._kept: dict[tuple[str, int], Floats] = {}  # by model and key, oldest first

    def of(self, embedder: Embedder, best_first: list[Text]) -> dict[int, Floats]:
        """One search reads at a time. The others make do with what is kept, and do not queue."""
        model, texts = embedder.model, _affordable(best_first)
        kept = ((text.key, self._kept.get((model, text.key))) for text in texts)
        found = {key: rows for key, rows in kept if rows is not None}
        unread = [text for text in texts if text.key not in found]
        if unread and self._reading.acquire(blocking=False):
            try:
                for key, rows in text_vectors(embedder, unread).items():
                    found[key] = self._kept[model, key] = rows
                while len(self._kept) > _TEXTS_KEPT:
                    del self._kept[next(iter(self._kept))]
            finally:
                self._reading.release()
        return found


def _affordable(best_first: list[Text]) -> list[Text]:
    chosen, room = [], _PASSAGES_READ
    for text in best_first:
        if (size := len(passages(text))) <= room:
            chosen.append(text)
            room -= size
    return chosen
