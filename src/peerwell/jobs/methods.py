"""Fits a published method of suggesting in a process of its own, so that no other request waits.

The two ends are the same program, and speak in pickles as `multiprocessing` does. None is saved.
"""

import pickle
import sys
from contextlib import suppress

from peerwell.errors import PeerwellError
from peerwell.jobs.child import end_with_server, failure_of, job_process
from peerwell.recommend.history import History
from peerwell.recommend.scoring import Scorer
from peerwell.research.scorers import PublishedScorers


def fit_in_child(method: str, history: History, seen: int) -> Scorer:
    with job_process(__name__) as child:
        assert child.stdin and child.stdout
        with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError):  # it has died
            pickle.dump((method, history.saved(), seen), child.stdin, pickle.HIGHEST_PROTOCOL)
            child.stdin.flush()
            fitted: Scorer | PeerwellError = pickle.load(child.stdout)
            if isinstance(fitted, PeerwellError):
                raise fitted
            return fitted
        child.wait()
    raise failure_of(child)


def main() -> None:
    method, saved, seen = pickle.load(sys.stdin.buffer)
    end_with_server()
    results, sys.stdout = sys.stdout.buffer, sys.stderr
    fitted: Scorer | PeerwellError
    try:
        fitted = PublishedScorers().fit(method, History.from_saved(saved), seen)
    except PeerwellError as error:
        fitted = error
    pickle.dump(fitted, results, pickle.HIGHEST_PROTOCOL)
    results.flush()


if __name__ == "__main__":
    main()
