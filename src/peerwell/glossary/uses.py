"""Which wordings each text uses: a cache that holds keys and loose wordings, and no author."""

import re
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock

from peerwell.arrays import Ints, SavedModel
from peerwell.store.database import HAS_WORDS, LISTED, Database, as_list
from peerwell.store.model_files import ModelFile
from peerwell.store.revisions import current_revision, retired_since

if TYPE_CHECKING:
    from peerwell.concepts import Vocabulary

Wording = tuple[str, str]
"""A concept's id, and words for it."""

_CHARACTERS_READ = 20_000
_BATCH = 100
_LEAD_IN = re.compile("^(?:(?:my|a|have|has|had|with) )+")


@dataclass(frozen=True)
class Uses:
    """Text `keys[i]` uses `wordings[numbers[i]]`."""

    vocabulary: str = ""  # a fingerprint
    revision: int = 0
    read: Ints = field(default_factory=lambda: np.empty(0, int))  # keys, with or without a use
    keys: Ints = field(default_factory=lambda: np.empty(0, int))
    numbers: Ints = field(default_factory=lambda: np.empty(0, int))
    wordings: list[Wording] = field(default_factory=list)

    def without(self, keys: list[int]) -> "Uses":
        """A wording that only those texts used goes with them."""
        kept = ~np.isin(self.keys, keys)
        used, numbers = np.unique(self.numbers[kept], return_inverse=True)
        wordings = [self.wordings[number] for number in used]
        read = self.read[~np.isin(self.read, keys)]
        return replace(self, read=read, keys=self.keys[kept], numbers=numbers, wordings=wordings)


def catch_up(database: Database, vocabulary: "Vocabulary", seconds: float) -> tuple[Uses, int]:
    """Read new texts for so long, documents and the newest posts first. Also how many are left."""
    with _lock(database.folder), database.reading():
        saved, latest = _file(database.folder).load(), current_revision(database).latest
        if saved is None or saved.vocabulary != vocabulary.fingerprint or saved.revision > latest:
            saved = Uses(vocabulary.fingerprint)
        uses = saved
        if retired := retired_since(database, saved.revision):
            uses = uses.without(retired)
        keys = np.array(_keys(database), int)
        unread = keys[~np.isin(keys, uses.read)]
        if len(unread):
            uses = _extended(database, uses, unread, vocabulary, time.monotonic() + seconds)
        if uses is not saved:
            _save(database.folder, replace(uses, revision=latest))
        return uses, len(keys) - len(uses.read)


def forget_removed(database: Database) -> None:
    """Take erased, removed and edited texts out of the file."""
    file = _file(database.folder)
    with _lock(database.folder), database.reading():
        if (uses := file.load()) is None:
            file.path.unlink(missing_ok=True)
        elif retired := retired_since(database, uses.revision):
            latest = current_revision(database).latest
            _save(database.folder, replace(uses.without(retired), revision=latest))


def as_counted(wording: str) -> str:
    """Without its case, or the words that only show what an abbreviation is, as in "my MS"."""
    return _LEAD_IN.sub("", " ".join(wording.lower().replace("’", "'").split()))


def document_keys(database: Database) -> list[int]:
    return database.column(f"SELECT key FROM documents WHERE {HAS_WORDS}")


def _keys(database: Database) -> list[int]:
    return document_keys(database) + database.column("SELECT key FROM posts ORDER BY key DESC")


def _extended(
    database: Database, uses: Uses, unread: Ints, vocabulary: "Vocabulary", deadline: float
) -> Uses:
    places = {wording: place for place, wording in enumerate(uses.wordings)}
    keys, numbers, done = [], [], 0
    while done < len(unread) and not (done and time.monotonic() > deadline):
        rows = database.execute(
            f"""SELECT key, title, substr(text, 1, {_CHARACTERS_READ}) FROM
                (SELECT key, title, text FROM posts WHERE recipient = ''
                 UNION ALL SELECT key, title, text FROM documents) WHERE key {LISTED}""",
            [as_list(unread[done : done + _BATCH].tolist())],
        )
        for key, title, text in rows:
            for wording in _wordings_in(f"{title}\n\n{text}", vocabulary):
                keys.append(key)
                numbers.append(places.setdefault(wording, len(places)))
        done += _BATCH
    return replace(
        uses,
        read=np.append(uses.read, unread[:done]),
        keys=np.append(uses.keys, np.array(keys, int)),
        numbers=np.append(uses.numbers, np.array(numbers, int)),
        wordings=list(places),
    )


def _wordings_in(text: str, vocabulary: "Vocabulary") -> set[Wording]:
    return {(it.id, as_counted(text[it.start : it.end])) for it in vocabulary.find(text)}


def _save(folder: Path, uses: Uses) -> None:
    manifest = {"vocabulary": uses.vocabulary, "revision": uses.revision, "wordings": uses.wordings}
    arrays = {"read": uses.read, "keys": uses.keys, "numbers": uses.numbers}
    _file(folder).save(SavedModel(manifest, arrays))


def _build(saved: SavedModel) -> Uses:
    wordings = [(concept, words) for concept, words in saved.manifest["wordings"]]
    read, keys, numbers = (saved.arrays[name] for name in ("read", "keys", "numbers"))
    vocabulary, revision = saved.manifest["vocabulary"], saved.manifest["revision"]
    return Uses(vocabulary, revision, read, keys, numbers, wordings)


def _file(folder: Path) -> ModelFile[Uses]:
    return ModelFile(folder, "glossary", _build)


def _lock(folder: Path) -> FileLock:
    """So that a reader cannot save what an erasure has just cleared."""
    return FileLock(folder / "glossary.lock")
