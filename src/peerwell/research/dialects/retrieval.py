"""The topic models as rankers on a judged collection, beside TF-IDF and ordinary search."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from peerwell.arrays import Floats
from peerwell.records import Hit
from peerwell.research.dialects.corpus import Corpus, count_words, term_columns
from peerwell.research.dialects.models import Model
from peerwell.research.dialects.queries import TrainingText
from peerwell.research.dialects.ranking import match, text_topics
from peerwell.search.judged import Judged
from peerwell.search.texts import texts_after
from peerwell.stats.metrics import Estimate, mean_estimate, ndcg
from peerwell.store.database import Database
from peerwell.store.gate import Gate
from peerwell.text.words import content_terms

_SHOWN, _CANDIDATES = 5, 50
_TOPIC_SHARE = 0.1  # of a blend with the hybrid
_BLENDED = ("diatm bound", "taulda lr")


@dataclass(frozen=True)
class Trial:
    judged: Judged
    ids: list[str]
    texts: list[TrainingText]
    searches: dict[str, Floats]  # (queries, texts) scores by ranker; 0 for a text not found


@dataclass(frozen=True)
class RetrievalResult:
    ranker: str
    ndcg: Estimate  # at 5
    baseline: str
    gain: Estimate  # query by query


def run_trial(
    database: Database,
    judged: Judged,
    search: Callable[[str, int, str], list[Hit]],
    rankers: Sequence[str],
) -> Trial:
    """`database` holds the judged texts alone, and `search` takes a query, k and a ranker."""
    rows = Gate(database).documents(text.key for text in texts_after(database, 0)).values()
    places = {row["id"]: place for place, row in enumerate(rows)}
    texts = [
        TrainingText(row["collection"], "", row["technicality"], f"{row['title']}\n{row['text']}")
        for row in rows
    ]
    searches: dict[str, Floats] = {}
    for ranker in rankers:
        searches[ranker] = np.zeros((len(judged.queries), len(texts)))
        for scores, query in zip(searches[ranker], judged.queries.values(), strict=True):
            for hit in search(query, _CANDIDATES, ranker):
                scores[places[hit.id]] = hit.score
    return Trial(judged, list(places), texts, searches)


def measure_retrieval(
    trial: Trial, corpus: Corpus, models: Mapping[str, Model]
) -> list[RetrievalResult]:
    texts, queries = [text.text for text in trial.texts], trial.judged.queries.values()
    columns, rates = term_columns(corpus.words), corpus.rates()
    counts, asked = count_words(texts, columns), [count_words([q], columns) for q in queries]
    scores: dict[str, Floats] = {}
    for name, model in models.items():
        topics = text_topics(model, counts)
        scores[name] = np.array([match(model, rates, query, topics) for query in asked])
    tfidf = TfidfVectorizer(analyzer=content_terms, sublinear_tf=True)
    scores["tf-idf"] = (tfidf.fit_transform(texts) @ tfidf.transform(queries).T).T.toarray()
    scores |= trial.searches
    baselines = dict.fromkeys(scores, "lda")
    for name in _BLENDED if "hybrid" in scores else ():
        scores[f"hybrid + {name}"] = _blend(scores["hybrid"], np.log1p(scores[name]))
        baselines[f"hybrid + {name}"] = "hybrid"
    values = {name: _ndcgs(trial, table) for name, table in scores.items()}
    return [
        RetrievalResult(
            name, mean_estimate(values[name]), other, mean_estimate(values[name] - values[other])
        )
        for name, other in baselines.items()
    ]


def _blend(hybrid: Floats, topical: Floats) -> Floats:
    first, second = (s / np.maximum(s.max(axis=1, keepdims=True), 1e-9) for s in (hybrid, topical))
    blend: Floats = (1 - _TOPIC_SHARE) * first + _TOPIC_SHARE * second
    return blend


def _ndcgs(trial: Trial, table: Floats) -> Floats:
    values = []
    for query, scores in zip(trial.judged.queries, table, strict=True):
        best = np.argsort(-scores, kind="stable")[:_SHOWN]
        ranked = [trial.ids[place] for place in best if scores[place] > 0]
        values.append(ndcg(ranked, trial.judged.gains[query], _SHOWN))
    return np.array(values)
