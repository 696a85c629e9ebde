"""Drops or refits the models that may have learnt from an erased member's posts."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np

from peerwell.errors import InputError
from peerwell.safety import own_screens
from peerwell.safety.screens import KINDS, Screen, shipped_screens, term_screen
from peerwell.safety.training import refit
from peerwell.store import audit, erasures
from peerwell.store.database import Database
from peerwell.store.flags import decided_texts
from peerwell.store.model_files import MODELS_FOLDER
from peerwell.store.samples import sample_stretch

_EVERYDAY_POSTS = 2000
_DROPPED = {
    "topics": "The topics were dropped. Fit them again on the Topics page.",
    "mentions": "The mention totals were dropped. Count them again on the Mentions page.",
}


def drop_models(database: Database) -> list[str]:
    """Returns a notice for each that there was."""
    folder = database.folder / MODELS_FOLDER
    notices = [notice for name, notice in _DROPPED.items() if (folder / f"{name}.npz").exists()]
    for name in _DROPPED:
        (folder / f"{name}.npz").unlink(missing_ok=True)
    for name in (*_DROPPED, "screen-*"):
        for draft in folder.glob(f"draft-*/{name}.npz"):  # left by a fit that was killed
            draft.unlink(missing_ok=True)
    return notices


def refit_screens(database: Database, chores: Collection[str]) -> list[str]:
    """A shipped screen learns from decisions and labels alone; an own one from any post too."""
    notices = []
    for kind, screen in own_screens.active_screens(database).items():
        if kind in KINDS and not {erasures.LABELLED, erasures.DECIDED + kind} & set(chores):
            continue
        fresh = _untrained(screen)
        if np.array_equal(fresh.classifier.weights, screen.classifier.weights):
            continue
        labelled = [(text, label) for _, text, label in decided_texts(database, kind)]
        everyday = sample_stretch(database, -math.inf, math.inf, _EVERYDAY_POSTS)
        with suppress(InputError):  # too few decisions remain to learn from
            fresh, _ = refit(fresh, labelled, everyday.texts)
        erasures.note_reset(database, kind, fresh.fingerprint)
        audit.record(database, "Peerwell", "reset a screen after an erasure", f"screen {kind}")
        own_screens.save_screen(database, fresh)
        notices.append(reset_notice(kind))
    return notices


def reset_notice(kind: str) -> str:
    return (
        f"The {kind} screen may now miss more: an erasure made it start again from its terms and "
        f"the remaining decisions. Its flags stay. Give it your labels again with "
        f"`peerwell screens train {kind}`."
    )


def _untrained(screen: Screen) -> Screen:
    if screen.kind in KINDS:
        return replace(shipped_screens()[screen.kind], terms=screen.terms)
    terms = [term for group in screen.terms.groups.values() for term in group]
    return replace(term_screen(screen.kind, terms), terms=screen.terms)
