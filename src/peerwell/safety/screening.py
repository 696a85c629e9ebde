"""Runs the screens over stored posts, in batches that a kill cannot half save."""

from collections.abc import Mapping, Sequence

from peerwell.records import Progress
from peerwell.safety import progress as screening
from peerwell.safety.harms import quick_judge
from peerwell.safety.own_screens import active_screens
from peerwell.safety.progress import Verdicts, Wording
from peerwell.safety.screens import Screen, score_all
from peerwell.store.database import Database
from peerwell.store.preferences import load_settings

BATCH = 2000


def screen_arrivals(database: Database, progress: Progress) -> None:
    """Screen the posts above the watermark. The gate withholds each until this has."""
    done, total = 0, screening.count_between(database, screening.watermark(database))
    while posts := screening.wordings(database, screening.watermark(database), BATCH):
        progress("Screening", done, max(done, total))
        verdicts = _verdicts(active_screens(database), posts)
        alerting = bool(load_settings(database).crisis_webhook)
        screening.save_arrivals(database, posts, verdicts, alerting)
        done += len(posts)


def screen_again(database: Database, progress: Progress) -> None:
    """Have each new or changed screen read the posts that came before it."""
    done = total = 0
    while True:
        screens = active_screens(database)  # afresh, since one may change during a long pass
        screening.adopt_screens(database, {kind: it.fingerprint for kind, it in screens.items()})
        if not (passes := screening.passes_owed(database)):
            return
        if done >= total:  # counting reads every post, so it is not done for each batch
            total = done + sum(screening.count_between(database, p.reached, p.goal) for p in passes)
        progress("Screening again", done, total)
        owed = passes[0]
        if owed.kind in screens and screens[owed.kind].fingerprint == owed.fingerprint:
            posts = screening.wordings(database, owed.reached, BATCH, owed.goal)
            [verdicts] = _verdicts({owed.kind: screens[owed.kind]}, posts)
            screening.save_pass(database, owed, posts, verdicts)
            done += len(posts)


def _verdicts(screens: Mapping[str, Screen], posts: Sequence[Wording]) -> list[Verdicts]:
    scores = score_all(
        list(screens.values()), [post.words for post in posts], quick_judge()
    ).tolist()
    return [
        Verdicts(kind, screen.fingerprint, screen.threshold, row)
        for (kind, screen), row in zip(screens.items(), scores, strict=True)
    ]
