"""Keyed hashes in place of names and ids, and texts without handles, links or addresses."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec

from peerwell.errors import InputError

_SHORTEST_KEY = 32
_EMAIL = re.compile(r"(?<![\w.+@-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
# Any link may lead to a profile, and only its site knows, so all of them go.
_LINK = re.compile(
    r"(?:\b(?:https?|at)://|\bwww\.|\bdid:(?:plc|web):|(?<![\w.-])(?:[\w-]+\.)+[a-z]{2,}/)"
    r"[^\s<>\"]*[^\s<>\".,;:!?)\]]",
    re.IGNORECASE,
)
_HANDLE = re.compile(
    r"(?:@|(?<!\w)/?(?:u|users?)/)[\w\\-]+(?:[.@][\w-]+)*|(?<![\w-])[\w-]+\.bsky\.social\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Pseudonyms:
    """The same key gives the same pseudonyms. Whoever holds it can test a guess at a name."""

    key: bytes = field(repr=False)

    @staticmethod
    def from_file(path: Path, create: bool = False) -> "Pseudonyms":
        """`create` makes a missing key, in a file that only its owner can read."""
        try:
            if create and not path.exists():
                with os.fdopen(
                    os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w"
                ) as f:
                    f.write(secrets.token_hex(_SHORTEST_KEY) + "\n")
            key = path.read_bytes().strip()
        except OSError as error:
            raise InputError(f"Cannot use the key file {path}: {error.strerror}.") from None
        if len(key) < _SHORTEST_KEY:
            raise InputError(f"The key in {path} is too short. Give {_SHORTEST_KEY} random bytes.")
        return Pseudonyms(key)

    @property
    def fingerprint(self) -> str:
        """Tells two keys apart without revealing either."""
        return self.of("fingerprint")[:16]

    def of(self, *names: str) -> str:
        """32 hex digits for a name. Put its kind first, as in `of("author", "ann")`."""
        hasher = hashlib.blake2b(msgspec.json.encode(names), digest_size=16, key=self._short_key)
        return hasher.hexdigest()

    @cached_property
    def _short_key(self) -> bytes:
        return hashlib.blake2b(self.key).digest()


def scrub(text: str, names: Iterable[str] = ()) -> str:
    """Replaces e-mail addresses, links, handles and the given `names` wherever they are words.

    The result is not anonymous: other names stay, and a web search can find the sentence.
    """
    text = _HANDLE.sub("@user", _EMAIL.sub("[email]", _LINK.sub("[link]", text)))
    # One letter is more often a word than a name.
    if known := sorted({name for name in names if len(name) > 1}, key=len, reverse=True):
        named = "|".join(map(re.escape, known))
        text = re.sub(rf"(?<![\w@\[])(?:{named})(?!\w)", "@user", text, flags=re.IGNORECASE)
    return text
