"""`community.evaluate`: what the `peerwell evaluate` commands measure, as reports."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import date
from typing import Any

from peerwell.errors import InputError, ModelUnavailableError
from peerwell.exhibits import Manifest
from peerwell.files import Location
from peerwell.recommend.methods import Published
from peerwell.records import Progress, no_progress
from peerwell.search.judged import Judged, read_judged
from peerwell.store.database import Database
from peerwell.store.preferences import load_settings
from peerwell.store.provenance import workspace_manifest
from peerwell.studies import results
from peerwell.studies.results import Evaluation, Evaluations

log = logging.getLogger(__name__)

Opener = Callable[[str], Any]
"""Opens a `Community`, which lies above this layer."""


class Evaluate:
    def __init__(self, database: Database, published: Published, opener: Opener) -> None:
        self._database, self._published, self._opener = database, published, opener

    def recommenders(
        self, methods: Sequence[str] = (), progress: Progress = no_progress
    ) -> Evaluations:
        """Replay the history: Peerwell, and any named methods, beside the forum's own lists."""
        from peerwell.recommend.ranking.evaluation import evaluate_recommenders

        found = evaluate_recommenders(self._database, self._published, methods, progress)
        manifest = self._manifest("recommenders", {"methods": methods})
        return Evaluations(found, results.of_recommenders, manifest)

    def links(self, progress: Progress = no_progress, **options: Any) -> Evaluation:
        """Predict each week's new ties. `options` are those of `LinkStudy`."""
        from peerwell.research.links.evaluation import evaluate_workspace
        from peerwell.research.links.study import LinkStudy

        try:
            if isinstance(options.get("until"), str):
                options["until"] = date.fromisoformat(options["until"])
            study = LinkStudy(**options)
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            known = ", ".join(asdict(LinkStudy()))
            raise InputError(f"The options are {known}. These cannot be used: {error}.") from None
        found = evaluate_workspace(self._database, study, progress)
        return Evaluation(found, results.of_links, self._manifest("links", asdict(study)))

    def factors(
        self,
        models: Sequence[str] = (),
        encodings: Sequence[str] = ("B", "T"),
        splits: Sequence[str] = (),
        rank: int = 10,
        progress: Progress = no_progress,
    ) -> Evaluations:
        """The factor models beside popularity. An empty list stands for all."""
        from peerwell.recommend.live import read_history
        from peerwell.research.factors.config import ENCODINGS, FACTOR_METHODS
        from peerwell.research.factors.evaluation import evaluate_factors
        from peerwell.research.factors.splits import SPLITS

        options: dict[str, Any] = {
            "models": models or FACTOR_METHODS,
            "encodings": encodings or ENCODINGS,
            "splits": splits or SPLITS,
            "rank": rank,
        }
        found = evaluate_factors(read_history(self._database), **options, progress=progress)
        return Evaluations(found, results.of_factors, self._manifest("factors", options))

    def vitality(self) -> Evaluation:
        """Backtest each group's four-week forecast, beside two simple rules."""
        from peerwell.vitality.evaluation import backtest
        from peerwell.vitality.events import load_events
        from peerwell.vitality.status import forecast_inputs

        found = backtest(*forecast_inputs(load_events(self._database)))
        return Evaluation(found, results.of_backtest, self._manifest("vitality", {}))

    def topics(
        self,
        judged: Location | None = None,
        topics: int | None = None,
        vocabulary: str = "turns",
        progress: Progress = no_progress,
        **options: Any,
    ) -> Evaluation:
        """The topic models beside LDA on held-out texts, and as rankers of a judged collection."""
        from peerwell.research.dialects.evaluation import evaluate_topics
        from peerwell.research.dialects.retrieval import run_trial

        trial = None
        if judged:
            collection, rankers = read_judged(judged, **options), ["bm25", "hybrid"]
            with _holding(self._opener, collection) as scratch:
                scratch.configure(embedding_model=load_settings(self._database).embedding_model)
                try:
                    scratch.embed(progress)
                except ModelUnavailableError as error:
                    log.warning("The hybrid is left out. %s", error)
                    rankers.remove("hybrid")
                trial = run_trial(scratch.database, collection, scratch.search, rankers)
        found = evaluate_topics(self._database, trial, topics, vocabulary, progress)
        options |= {"topics": topics, "vocabulary": vocabulary}
        return Evaluation(
            found, results.of_topics, self._manifest("topics", options, judged=judged)
        )

    def search(
        self,
        judged: Location,
        rankers: Sequence[str] = ("hybrid",),
        progress: Progress = no_progress,
        **options: Any,
    ) -> Evaluations:
        """Score search on a judged collection, in a temporary workspace."""
        return evaluate_search(self._opener, judged, rankers, progress, options)

    def _manifest(self, name: str, options: dict[str, Any], **inputs: Any) -> Manifest:
        return workspace_manifest(self._database, f"evaluate.{name}", options, inputs)


def evaluate_search(
    opener: Opener,
    folder: Location,
    rankers: Sequence[str],
    progress: Progress,
    options: dict[str, Any],
) -> Evaluations:
    from peerwell.search import evaluation
    from peerwell.search.engine import TOPIC_RANKERS, check_ranker

    for ranker in rankers:
        check_ranker(ranker)
    judged = read_judged(folder, **options)
    with _holding(opener, judged) as scratch:
        if "hybrid" in rankers:
            scratch.embed(progress)
        if set(TOPIC_RANKERS) & set(rankers):
            scratch.fit_topics(progress)
        found = evaluation.evaluate_search(
            judged, lambda query, ranker: scratch.search(query, ranker=ranker), rankers, progress
        )
        model = {"embedding_model": scratch.settings.embedding_model}
    options = {"rankers": rankers, **options}
    manifest = Manifest.of("community.evaluate.search", {"judged": folder}, options, model)
    return Evaluations(found, results.of_search, manifest)


@contextmanager
def _holding(opener: Opener, judged: Judged) -> Iterator[Any]:
    with tempfile.TemporaryDirectory() as folder, opener(folder) as scratch:
        scratch.add_documents(judged.corpus, "judged")
        yield scratch
