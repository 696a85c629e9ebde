"""The wordings that a community has added, and the vocabulary that holds them."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from peerwell.store.database import Database

if TYPE_CHECKING:
    from peerwell.concepts import Vocabulary


class OwnWord(NamedTuple):
    wording: str
    concept: str
    name: str
    kind: str


def own_words(database: Database) -> list[OwnWord]:
    sql = "SELECT * FROM own_words ORDER BY name COLLATE NOCASE, wording"
    return [OwnWord(*row) for row in database.execute(sql)]


def vocabulary_of(database: Database) -> "Vocabulary":
    """As it stands now, whichever process changed it."""
    return _extended(tuple(own_words(database)))


@lru_cache(maxsize=2)
def _extended(words: tuple[OwnWord, ...]) -> "Vocabulary":
    from peerwell.concepts import Vocabulary

    shipped = Vocabulary.shipped()
    return shipped.extended(
        (word.wording, word.concept if word.concept in shipped else word.name, word.kind)
        for word in words
    )
