"""The inside of a job's own process. `child.py` starts it and reads what it reports."""

import json
import logging
import sys
import time
from collections.abc import Callable
from dataclasses import asdict

from peerwell.background import end_with_parent
from peerwell.community import Community
from peerwell.errors import PeerwellError
from peerwell.jobs.methods import fit_for_server
from peerwell.logs import start_logging
from peerwell.recommend.ranking.proof import save_proof
from peerwell.records import Progress
from peerwell.store.jobs import last_fit

_REPORT_SECONDS = 0.2


def _replay(community: Community, progress: Progress) -> None:
    results = community.evaluate_recommenders(progress)
    save_proof(community.database, [asdict(result) for result in results])


def _fit_topics(community: Community, progress: Progress) -> None:
    earlier = last_fit(community.database, "topics")
    community.fit_topics(progress, **(earlier.options if earlier else {}))


_TASKS: dict[str, Callable[[Community, Progress], None]] = {
    "fit": Community.fit,
    "tidy": Community.tidy,
    "mentions": Community.count_mentions,
    "topics": _fit_topics,
    "themes": lambda community, progress: community.subjects.fit(progress),
    "proof": _replay,
}


def main(kind: str, folder: str) -> int:
    start_logging()
    end_with_parent()
    reports, sys.stdout = sys.stdout, sys.stderr
    last = ("", 0.0)

    def progress(step: str, done: int, total: int | None) -> None:
        nonlocal last
        if time.monotonic() > last[1] + _REPORT_SECONDS or (step != last[0] and not done):
            last = (step, time.monotonic())
            print(json.dumps({"progress": [step, done, total]}), file=reports, flush=True)

    try:
        with Community(folder) as community:
            _TASKS[kind](community, progress)
    except PeerwellError as error:
        print(json.dumps({"error": str(error)}), file=reports, flush=True)
    except Exception:
        logging.getLogger("peerwell.jobs").exception("The job %s failed.", kind)
    else:
        return 0
    return 1


if __name__ == "__main__":
    sys.exit(fit_for_server() if sys.argv[1:] == ["method"] else main(*sys.argv[1:]))
