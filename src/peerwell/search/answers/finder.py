"""Finds the same question among earlier threads, its best reply, and a passage of the library."""

import math
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from peerwell.arrays import Floats
from peerwell.records import FORUM, LIBRARY, Hit
from peerwell.search.answers import queries
from peerwell.search.answers.replies import is_an_answer, is_by_bot
from peerwell.search.answers.sameness import Wording
from peerwell.search.engine import SearchEngine, check_query
from peerwell.search.filters import Filters
from peerwell.search.hits import Found, by_preference, make_hit
from peerwell.search.passages import passage_span
from peerwell.search.texts import Text
from peerwell.search.vectors.semantic import Similarities
from peerwell.store.database import Database
from peerwell.store.gate import Gate
from peerwell.store.own_words import vocabulary_of
from peerwell.store.preferences import load_settings
from peerwell.store.sensitive import sensitive_ids
from peerwell.text.excerpts import opening
from peerwell.text.words import content_terms

# docs/methods/search.md says what guided these.
_SAME = 0.78  # the least closeness
_OVERLAP_WEIGHT = 0.25
_LEAD_WEIGHT, _GREATEST_LEAD = 0.5, 0.15
_TITLE_WEIGHT, _AGREEING_TITLES = 0.5, 0.5
_CROWD_RANK, _CROWD_WEIGHT = 10, 0.6
_SPARSE, _USUAL, _DENSE = 0.35, 0.45, 0.70  # a denser crowd is one question, asked many times
_CLOSE_PASSAGE, _RELATED_PASSAGE = 0.6, 0.35
_ACCEPTED_BONUS, _LIKED_BONUS = 0.05, 0.02

_NEAREST_POSTS, _NEAREST_DOCUMENTS = 300, 10
_THREADS_READ = 30
_FEWEST_TERMS = 2  # a search for one word asks nothing yet
_ANSWER_CHARACTERS = 400


@dataclass(frozen=True)
class _Question:
    wording: Wording
    vector: Floats
    gate: Gate
    thread: str = ""
    asker: str = ""
    asked_at: float = math.inf
    unlinked: frozenset[str] = frozenset()  # groups that an answer must not come from


class AnswerFinder:
    def __init__(self, database: Database, engine: SearchEngine) -> None:
        self._database, self._engine = database, engine

    def for_thread(self, thread: str, k: int, viewer: str | None, staff: bool) -> list[Hit]:
        """`staff` may ask about a restricted thread. The answers are still what members see."""
        database, gate = self._database, Gate(self._database, viewer)
        post = queries.opening_post(database, thread)
        if not (gate.answerable if staff else gate.threads)([thread]):
            return []
        vector = self._engine.vector_of(Text(post["key"], FORUM, post["title"], post["text"]))
        if vector is None:
            return []
        sensitive = sensitive_ids(database, load_settings(database))
        unlinked = frozenset(sensitive - queries.groups_of(database, post["key"]))
        about = (thread, post["author"], post["created_at"], unlinked)
        return self._answers(_Question(self._wording(post), vector, gate, *about), k)

    def for_query(self, query: str, k: int, viewer: str | None) -> list[Hit]:
        question = self._typed(query, viewer)
        return self._answers(question, k) if question else []

    def pages_for(self, query: str, loosely: bool) -> list[Hit]:
        """The library's answers alone, or `loosely` its pages on the same subject."""
        question = self._typed(query, None)
        least = _RELATED_PASSAGE if loosely else _CLOSE_PASSAGE
        return self._passages(question, least) if question else []

    def _typed(self, query: str, viewer: str | None) -> _Question | None:
        check_query(query)
        if len(content_terms(query)) < _FEWEST_TERMS or (vector := self._vector_of(query)) is None:
            return None
        wording = Wording("", query, vocabulary_of(self._database))
        return _Question(wording, vector, Gate(self._database, viewer))

    def _answers(self, question: _Question, k: int) -> list[Hit]:
        """Where there is room for two, the library keeps a place."""
        forum_url = load_settings(self._database).forum_url
        passages = self._passages(question)
        replies = sorted(islice(self._replies(question), 2 * k), key=lambda found: -found.score)
        room = k - 1 if passages and k > 1 else k
        return [*(_reply_hit(found, forum_url) for found in replies[:room]), *passages][:k]

    def _nearest(self, question: _Question, collection: str, count: int) -> Similarities | None:
        scope = self._engine.scope(question.gate, Filters(collection))
        if scope.collections == []:
            return None
        return self._engine.nearest(question.vector, scope, count)

    def _replies(self, question: _Question) -> Iterator[Found]:
        """The best reply of each thread that asked the same, from the closest thread on."""
        if question.wording.tells_of_mishap():  # "you will be fine" was said of another's dose
            return
        if not (near := self._nearest(question, FORUM, _NEAREST_POSTS)):
            return
        for closeness, post in self._same_questions(question, near):
            if reply := self._best_reply(question, post):
                bonus = _ACCEPTED_BONUS * reply["accepted"] + _LIKED_BONUS * _liking(reply)
                yield Found(reply, True, closeness + bonus)

    def _same_questions(
        self, question: _Question, near: Similarities
    ) -> list[tuple[float, sqlite3.Row]]:
        others = queries.questions_among(self._database, near.keys.tolist())
        others = [row for row in others if row["thread_id"] != question.thread]
        cosines = near.among([row["key"] for row in others]).whole_cosines()
        others.sort(key=lambda row: -cosines[row["key"]])
        standing = _against_the_rest([cosines[row["key"]] for row in others])
        alike = dict(zip((row["key"] for row in others), standing, strict=True))
        hopeful = [
            row["key"]
            for row in others
            if row["first_reply_at"] is not None
            and row["created_at"] <= question.asked_at
            and alike[row["key"]] + _OVERLAP_WEIGHT >= _SAME
        ]
        same = []
        for key, post in self._shown(question, hopeful[:_THREADS_READ]).items():
            wording = self._wording(post)
            closeness = alike[key] + _OVERLAP_WEIGHT * question.wording.overlap(wording)
            if closeness < _SAME or question.wording.differs_from(wording):
                continue
            if wording.tells_of_mishap():
                continue
            closeness -= _TITLE_WEIGHT * self._disagreement(question.wording.title, wording.title)
            if closeness >= _SAME:
                same.append((closeness, post))
        return sorted(same, key=lambda pair: -pair[0])

    def _disagreement(self, title: str, other: str) -> float:
        """Long posts often tell one story and ask different things, which their titles name."""
        if not (title and other):
            return 0.0
        first, second = map(self._vector_of, (title, other))
        if first is None or second is None:
            return 0.0
        return max(0.0, _AGREEING_TITLES - float(first @ second))

    def _vector_of(self, words: str) -> Floats | None:
        return self._engine.vector_of(Text(0, FORUM, "", words))

    def _shown(self, question: _Question, keys: list[int]) -> dict[int, sqlite3.Row]:
        """Through the gate, for the viewer and for the asker, who may have blocked someone."""
        posts = question.gate.posts(keys)
        threads = question.gate.threads({post["thread_id"] for post in posts.values()})
        allowed = Gate(self._database, question.asker).posts(posts) if question.asker else posts
        return {key: post for key, post in allowed.items() if post["thread_id"] in threads}

    def _best_reply(self, question: _Question, post: sqlite3.Row) -> sqlite3.Row | None:
        database = self._database
        if question.unlinked & queries.groups_of(database, post["key"]):
            return None
        asked = set(content_terms(self._wording(post).whole))
        shown = self._shown(question, queries.reply_keys(database, post["thread_id"]))
        replies = [
            reply
            for reply in shown.values()
            if not (question.asker and reply["author"] == question.asker)
            and not is_by_bot(reply["author_name"] or reply["author"], reply["text"])
            and is_an_answer(reply["text"], asked, reply["accepted"])
        ]
        cosines = self._engine.cosines(question.vector, [reply["key"] for reply in replies])

        def merit(reply: sqlite3.Row) -> tuple[bool, bool, float]:
            is_direct = reply["parent_id"] in ("", post["id"], post["thread_id"])
            return reply["accepted"], is_direct, _liking(reply) + cosines.get(reply["key"], 0.0)

        return max(replies, key=merit, default=None)

    def _passages(self, question: _Question, least: float = _CLOSE_PASSAGE) -> list[Hit]:
        if not (near := self._nearest(question, LIBRARY, _NEAREST_DOCUMENTS)):
            return []
        near = near.where(near.cosines >= least)
        keys = near.keys.tolist()
        cosines, numbers = near.of(keys), near.best_passages(keys)
        found = []
        for key, row in question.gate.documents(keys).items():
            start, end = passage_span(row["text"], numbers[key])
            passage = Wording(row["title"], row["text"][start:end], vocabulary_of(self._database))
            asked = question.wording
            if not (asked.differs_from(passage) or asked.is_ignored_by(passage)):
                found.append(Found(row, False, cosines[key]))
        found = by_preference(sorted(found, key=lambda it: -it.score), "plain")
        return [make_hit(it, question.wording.weights, numbers[it.row["key"]], "") for it in found]

    def _wording(self, post: sqlite3.Row) -> Wording:
        return Wording(post["title"], post["text"], vocabulary_of(self._database))


def _against_the_rest(cosines: list[float]) -> list[float]:
    """Takes the nearest first. Where many threads sound alike, as on a forum for one illness,
    sounding alike says less. Where one stands out, it says more."""
    crowd = cosines[_CROWD_RANK] if len(cosines) > _CROWD_RANK else _USUAL
    discount = _CROWD_WEIGHT * (min(max(crowd, _SPARSE), _DENSE) - _USUAL)
    adjusted = [cosine - discount for cosine in cosines]
    if len(cosines) > 1:
        adjusted[0] += _LEAD_WEIGHT * min(cosines[0] - cosines[1], _GREATEST_LEAD)
    return adjusted


def _liking(reply: sqlite3.Row) -> float:
    """From 0 towards 1. Three likes make a half."""
    likes = max(0, reply["likes"] or 0)
    return likes / (likes + 3)


def _reply_hit(found: Found, forum_url: str) -> Hit:
    hit = make_hit(found, (), None, forum_url)
    return replace(hit, snippet=opening(found.text, _ANSWER_CHARACTERS))
