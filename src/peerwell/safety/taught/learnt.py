"""A taught screen's weights: a cache, which is learnt again when what it rests on changes."""

import logging
from dataclasses import dataclass
from functools import cache, cached_property

from peerwell.arrays import SavedModel
from peerwell.errors import WorkspaceError
from peerwell.files import digest
from peerwell.safety.harms import CarefulJudge
from peerwell.safety.taught import lessons
from peerwell.safety.taught.meaning import Meaning, Vectors, fit_meaning, statements
from peerwell.store.database import Database
from peerwell.store.erasure.erasures import last_erasure
from peerwell.store.model_files import ModelFile
from peerwell.store.samples import latest_posts, shuffled

log = logging.getLogger(__name__)

_DRAWN_FROM, _BACKGROUND_POSTS, _SENTENCES_OF_EACH = 2000, 80, 4


@dataclass(frozen=True, eq=False)
class Taught:
    database: Database
    kind: str

    @cached_property
    def version(self) -> str:
        return lessons.version(self.database, self.kind)

    def meaning(self, judge: CarefulJudge) -> Meaning | None:
        """None if erasures have left it nothing to flag."""
        erasure = last_erasure(self.database)
        examples = lessons.examples(self.database, self.kind)
        marks = [(it.words, it.to_flag) for it in lessons.marks(self.database, self.kind)]
        if not (to_flag := [text for text, flag in examples + marks if flag]):
            return None
        file = _file(self.database, self.kind)
        # A screen that was taught on an empty site learns what is ordinary there as posts come.
        size = len(latest_posts(self.database, 2 * _BACKGROUND_POSTS)).bit_length()
        basis = {"basis": [self.version, len(marks), judge.fingerprint, erasure, size]}
        if (saved := file.load()) and saved.manifest == basis:
            return Meaning(saved.arrays["weights"], to_flag)
        weights = fit_meaning(examples, marks, self._background(), kept_vectors(judge))
        try:
            if last_erasure(self.database) == erasure:
                file.save(SavedModel(basis, {"weights": weights}))
        except WorkspaceError as error:
            log.warning("%s", error)
        return Meaning(weights, to_flag)

    def _background(self) -> list[str]:
        posts = shuffled(latest_posts(self.database, _DRAWN_FROM))[-_BACKGROUND_POSTS:]
        return [part for post in posts for part in statements(post.words)[:_SENTENCES_OF_EACH]]


@cache
def kept_vectors(judge: CarefulJudge) -> Vectors:
    """For learning and for previews, which read the same posts again and again."""
    return Vectors(judge)


def drop_weights(database: Database, kind: str) -> None:
    _file(database, kind).path.unlink(missing_ok=True)


def _file(database: Database, kind: str) -> ModelFile[SavedModel]:
    name = f"taught-{digest(kind.encode())}"
    return ModelFile(database.folder, name, lambda saved: saved)
