"""Drops or refits the models that may have learnt from an erased member's posts."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from peerwell.errors import InputError
from peerwell.safety import own_screens
from peerwell.safety.editing import teach
from peerwell.safety.harms import CarefulJudge
from peerwell.safety.screening.judges import Judges
from peerwell.safety.screens import Screen
from peerwell.safety.taught.learnt import Taught, drop_weights
from peerwell.safety.word_model import term_model
from peerwell.store import audit
from peerwell.store.database import Database
from peerwell.store.erasure import erasures
from peerwell.store.flags import decided_texts
from peerwell.store.jobs import Kind, drop_model
from peerwell.store.model_files import MODELS_FOLDER

_DROPPED: dict[Kind, str] = {
    "topics": "The topics were dropped. The server refits them, or use the Dialects page.",
    "mentions": "The mention totals were dropped. The server recounts, or use the Mentions page.",
}


def drop_models(database: Database) -> list[str]:
    """Returns a notice for each that there was."""
    folder = database.folder / MODELS_FOLDER
    notices = [notice for name, notice in _DROPPED.items() if (folder / f"{name}.npz").exists()]
    for kind in _DROPPED:
        drop_model(database, kind)
    return notices


def refit_screens(database: Database, owed: Collection[str]) -> list[str]:
    """Labelling items that were copied name no author, so any screen may have learnt them."""
    notices = []
    own_screens.adopt_files(database)  # as when an older backup is being restored
    for kind, screen in own_screens.all_screens(database).items():
        if screen.taught:
            _relearn(screen.taught)
        if not (erasures.COPIED in owed or erasures.any_erased(database, screen.taught_by)):
            continue
        fresh = _untrained(screen)
        if fresh.fingerprint == screen.fingerprint:
            continue
        labelled = [(text, label) for _, text, label in decided_texts(database, kind)]
        with suppress(InputError):  # too few decisions remain to learn from
            fresh, _ = teach(database, fresh, labelled)
        erasures.note_reset(database, kind, fresh.fingerprint)
        audit.record(database, "Peerwell", "reset a screen after an erasure", f"screen {kind}")
        own_screens.save_screen(database, fresh)
        notices.append(reset_notice(kind))
    return notices


def _relearn(taught: Taught) -> None:
    """From the examples and marks that remain: now if it can be, or else when it is next used."""
    drop_weights(taught.database, taught.kind)
    if isinstance(judge := Judges(taught.database).careful(), CarefulJudge):
        taught.meaning(judge)


def reset_notice(kind: str) -> str:
    return (
        f"The {kind} screen may now miss more: an erasure made it start again from its terms and "
        f"the remaining decisions. Its flags stay. Give it your labels again with "
        f"`peerwell screens train {kind}`."
    )


def _untrained(screen: Screen) -> Screen:
    terms = screen.words.own_terms if screen.words else []
    words = term_model(terms) if terms else None
    return replace(screen, words=words, correction=None, taught_by=frozenset())
