"""How common each English word is: wordfreq's list, cached in a form that opens at once.

To import wordfreq, or even to fill a dict with its 320,000 words, takes longer than a search.
"""

from array import array
from bisect import bisect_left
from collections import defaultdict
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path

import msgspec
from xxhash import xxh3_64_intdigest

from peerwell.files import cached, digest


class _WordList(msgspec.Struct):
    hashes: memoryview  # sorted, of eight bytes each
    shares: memoryview  # of all text, in the same order
    by_initial: dict[str, msgspec.Raw]


@lru_cache(maxsize=50_000)
def per_million(word: str) -> float:
    """Uses of a word in lower case, in a million words of English. 0 if it is not listed."""
    listed, wanted = _listed(), _hash(word)
    hashes = listed.hashes.cast("Q")
    place = bisect_left(hashes, wanted, hi=len(hashes) - 1)
    return 1e6 * listed.shares.cast("d")[place] if hashes[place] == wanted else 0.0


@lru_cache(maxsize=64)
def english_words(initial: str) -> list[str]:
    found = _listed().by_initial.get(initial)
    return msgspec.msgpack.decode(found, type=list[str]) if found else []


def _hash(word: str) -> int:
    return xxh3_64_intdigest(word.encode(errors="replace"))


@cache
def _listed() -> _WordList:
    recipe = digest(version("wordfreq").encode() + Path(__file__).read_bytes())
    return msgspec.msgpack.decode(cached(f"english-{recipe}.msgpack", _packed), type=_WordList)


def _packed() -> bytes:
    from wordfreq import get_frequency_dict

    shares, by_initial = get_frequency_dict("en"), defaultdict(list)
    for word in shares:
        by_initial[word[0]].append(word)
    ordered = sorted(shares, key=_hash)
    listed = {
        "hashes": array("Q", map(_hash, ordered)).tobytes(),
        "shares": array("d", map(shares.__getitem__, ordered)).tobytes(),
        "by_initial": by_initial,
    }
    return msgspec.msgpack.encode(listed)
