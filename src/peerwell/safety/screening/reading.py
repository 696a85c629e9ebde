"""Has a judge read one batch of posts, and saves the flags. A kill cannot half save a batch."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence

from peerwell.safety.harms import Judge, quick_judge
from peerwell.safety.own_screens import active_screens
from peerwell.safety.screening import progress, verdicts
from peerwell.safety.screening.verdicts import Judged, Verdicts, Wording
from peerwell.safety.screens import Explanation, Screen, score_all
from peerwell.store.database import Database
from peerwell.text.excerpts import as_written

_LONG_POST = 1500  # characters, from which it is slow to find the telling sentence on request


def screens_in_force(database: Database) -> dict[str, Screen]:
    screens = active_screens(database)
    progress.adopt_screens(database, {kind: it.fingerprint for kind, it in screens.items()})
    return screens


def read_live(database: Database, posts: Sequence[Wording], judge: Judge) -> Judged:
    """The caller is to `note_tellings`, once the alerts are on their way."""
    progress.save_live(database, judged := _judged(active_screens(database), posts, judge))
    return judged


def read_arrivals(database: Database, posts: Sequence[Wording]) -> None:
    done = progress.judged_early(database)
    rest = [post for post in posts if post.key not in done]
    judged = _judged(active_screens(database), rest, quick_judge())
    progress.save_arrivals(database, judged, posts[-1].key)
    note_tellings(database, judged, quick_judge())


def read_again(database: Database, most: int) -> int | None:
    """Go on with the pass that has the newest posts left. Returns how many; None: no pass."""
    screens = screens_in_force(database)  # afresh, since one may change during a long pass
    if not (passes := progress.passes_owed(database)):
        return None
    owed = max(passes)
    posts = progress.next_in(database, owed, most)
    changed = {kind: screen for kind, screen in screens.items() if kind in passes[owed]}
    judged = _judged(changed, posts, quick_judge())
    progress.save_pass(database, owed, judged, posts[-1] if len(posts) == most else None)
    note_tellings(database, judged, quick_judge())
    return len(posts)


def read_carefully(database: Database, posts: Sequence[Wording], judge: Judge) -> None:
    progress.save_careful(database, judged := _judged(screens_in_force(database), posts, judge))
    note_tellings(database, judged, judge)


def note_tellings(database: Database, judged: Judged, judge: Judge) -> None:
    """Find now each telling sentence that would take a page long to find."""
    screens = active_screens(database)
    slow = [post for post in judged.posts if judged.careful or len(post.words) >= _LONG_POST]
    found = [
        (post, kind, screens[kind].explain(post.words, judge).passage)
        for kind, _, raised in judged.verdicts
        for post in slow
        if post.key in raised and kind in screens
    ]
    if found:
        with database.writing():  # once, since each commit waits for the disk
            for post, kind, sentence in found:
                verdicts.note_telling(database, post, kind, sentence, judged.careful)


def explain(flag: sqlite3.Row, words: str, screen: Screen | None) -> Explanation:
    """Worked out on request, so that no words are kept with the flag."""
    noted = verdicts.noted_telling(flag, words)
    sentence, terms = screen.explain(noted or words, quick_judge()) if screen else ("", [])
    sentence = as_written(words, noted or sentence)
    return Explanation(sentence, terms or list(filter(None, [sentence])))


def _judged(screens: Mapping[str, Screen], posts: Sequence[Wording], judge: Judge) -> Judged:
    worded = [post for post in posts if post.words]
    scores = score_all(list(screens.values()), [post.words for post in worded], judge).tolist()
    found = [
        Verdicts(kind, screen.fingerprint, _raised(worded, row, screen.threshold))
        for (kind, screen), row in zip(screens.items(), scores, strict=True)
    ]
    return Judged(posts, found, judge.name == "careful")


def _raised(posts: Sequence[Wording], scores: Iterable[float], least: float) -> dict[int, float]:
    return {post.key: score for post, score in zip(posts, scores, strict=True) if score >= least}
