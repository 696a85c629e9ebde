"""Fits a published method of suggesting in a process of its own, so that no other request waits.

The two ends are the same program, and speak in pickles as `multiprocessing` does. None is saved.
"""

import pickle
import sys
from contextlib import suppress
from subprocess import Popen

from peerwell.background import end_with_parent
from peerwell.community import Community
from peerwell.errors import PeerwellError
from peerwell.jobs.child import failure_of, job_process
from peerwell.recommend.history import History
from peerwell.recommend.scoring import Scorer
from peerwell.research.scorers import PublishedScorers


class MethodFits:
    """From `start` to `stop`, a community's published methods are fitted so, one at a time."""

    def __init__(self, community: Community) -> None:
        self._scorers = community._published
        self._child: Popen[bytes] | None = None

    def start(self) -> None:
        self._scorers.fit_on_first_use = self._fit

    def stop(self) -> None:
        self._scorers.fit_on_first_use = None
        if child := self._child:
            child.kill()

    def _fit(self, method: str, history: History, seen: int) -> Scorer:
        with job_process("method") as child:
            self._child = child
            assert child.stdin and child.stdout
            try:
                pickle.dump((method, history.saved(), seen), child.stdin, pickle.HIGHEST_PROTOCOL)
                child.stdin.flush()
                fitted: Scorer | PeerwellError = pickle.load(child.stdout)
            except (BrokenPipeError, EOFError, pickle.UnpicklingError):  # it has died
                with suppress(BrokenPipeError):
                    child.stdin.close()
                child.wait()
                raise failure_of(child) from None
        if isinstance(fitted, PeerwellError):
            raise fitted
        return fitted


def fit_for_server() -> int:
    """The inside of the job."""
    method, saved, seen = pickle.load(sys.stdin.buffer)
    end_with_parent()
    results, sys.stdout = sys.stdout.buffer, sys.stderr
    fitted: Scorer | PeerwellError
    try:
        fitted = PublishedScorers().fit(method, History.from_saved(saved), seen)
    except PeerwellError as error:
        fitted = error
    pickle.dump(fitted, results, pickle.HIGHEST_PROTOCOL)
    results.flush()
    return 0
