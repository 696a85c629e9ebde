"""A passage's words, their classes and their places beside the term, hashed a batch at a time."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Floats, Ints, Mask
from peerwell.classify.hashing import BUCKETS, hashes_of
from peerwell.mentions.passages import Passage

# A word's class lets "my niece" profit from what was learnt of "my dad".
_CLASSES = {
    "<i>": "i i'm im i've ive i'd i'll we we're we've",
    "<me>": "me myself us",
    "<my>": "my our",
    "<he>": "he she he's she's hes shes he'd she'd him",
    "<his>": "his her",
    "<you>": "you your you're youre u ur yourself",
    "<people>": "people patients those adults children women men anyone someone everyone they",
    "<kin>": """mom mum mother mama dad father papa parent parents son daughter kid child baby
        toddler brother sister sibling wife husband hubby spouse partner boyfriend girlfriend bf gf
        fiance fiancee ex grandma grandpa grandmother grandfather granddad grandad gran granny nan
        nana aunt auntie uncle cousin niece nephew friend buddy roommate coworker colleague
        neighbor neighbour grandson granddaughter mil fil stepdad stepmom""",
    "<not>": """no not never negative without don't dont doesn't doesnt didn't didnt isn't wasn't
        haven't hasn't ruled nor""",
    "<fear>": "scared afraid worried worry worrying terrified fear paranoid convinced hope",
    "<maybe>": "might may could would if whether maybe wonder wondering possibly",
    "<almost>": "almost nearly practically literally basically",
    "<have>": "have has had having got get gets getting developed",
    "<give>": "give gives gave giving given",
    "<suffer>": """suffer suffers suffered suffering struggle struggles struggled struggling
        battle battled battling fighting dealing living diagnosed""",
    "<died>": "died dies passed lost dying death",
    "<care>": """doctor doctors dr gp nurse hospital er icu therapist therapy psychiatrist
        neurologist oncologist specialist surgery chemo meds medication medicine pills prescribed
        mg dose inhaler insulin treatment appointment diagnosis rehab antibiotics""",
    "<symptom>": """pain symptoms severe chronic mild sick nausea tired dizzy sore ache flare
        episode episodes relapse sober clean recovery recovering remission worse""",
    "<study>": """study studies research researchers scientists risk linked finds trial awareness
        til according percent prevent""",
    "<time>": "day days week weeks month months year years hours yesterday ago since",
    "<laugh>": "lol lmao haha lmfao omg 😂 🤣",
    "<take>": "take takes taking took taken use uses using started tried inject injecting on off",
    "<plan>": "thinking considering consider want wants should try plan planning suggested",
    "<a>": "a an",
    "<be>": "is are was were am be been",
}
_CLASS_OF = {word: name for name, listed in _CLASSES.items() for word in listed.split()}
_CLASS_OF |= {f"{word}'s": name for word, name in _CLASS_OF.items() if name == "<kin>"}

# Each kind of word has a range of numbers, the same in every batch: what ends a sentence, what
# ends a clause, the terms, the classes. Capitals keep the marks apart from any post's words.
_ENDS = ["START", "END", ".", "!", "?", "\n"]
_PAUSES = [",", ";", ":", "but", "though", "although", "while", "because"]
_TERMS = ["TERM", "DRUG"]
_REACH = 4  # words on each side of a term whose exact place counts
_PLACES = [f"at {offset:+}:" for offset in range(-_REACH, _REACH + 1)]
_ZONES = [
    f"{side} {within}:"
    for side in ("before", "after")
    for within in ("in clause", "in sentence", "in passage")
] + ["with no term:"]
_FIXED = [*_ENDS, *_PAUSES, *_TERMS, *_CLASSES, "<number>", *_PLACES, *_ZONES]
_FIRST_TERM, _FIRST_PLACE, _FIRST_ZONE = map(_FIXED.index, (_TERMS[0], _PLACES[0], _ZONES[0]))
_TOKEN = re.compile(r"\w+(?:'\w+)?|[^\w\s#*]|\n")
_ADDRESS = re.compile(r"https?://\S+|@\w+")
_MULTIPLIER = np.uint32(2654435761)
_MOST_IN_ZONE = 12  # words; a longer passage's count for less


class _Group(NamedTuple):
    """A feature for each of these tokens, made of one word from each part."""

    tokens: Ints | slice
    weight: Floats | float
    parts: tuple[Ints, ...]


class Wording:
    """Only the features of the term itself see which issue it is: idioms belong to their words."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        numbers = defaultdict(count(len(_FIXED)).__next__, zip(_FIXED, count()))
        tokens = _TOKEN.findall(" ".join(map(_masked, passages)))
        self._ids = np.fromiter(map(numbers.__getitem__, tokens), np.int32, len(tokens))
        terms = [p.text[slice(*p.spans[0])].lower() if p.spans else "" for p in passages]
        self._terms = np.array([numbers[f"[{term}]"] for term in terms], np.int32)
        self._words = list(numbers)
        classes = ["<number>" if w.isdigit() else _CLASS_OF.get(w, w) for w in self._words]
        self._classes = np.array([numbers[name] for name in classes], np.int32)[self._ids]
        self._starts = np.append(np.flatnonzero(self._ids == 0), len(tokens)).astype(np.int32)
        self._hashes = hashes_of(self._words)

    def hashed(self) -> csr_array:
        """A row for each passage. A feature that comes twice is listed twice."""
        groups = list(self._groups())
        buckets = np.zeros((len(self._ids), len(groups)), np.int32)
        weights = np.zeros(buckets.shape, np.float32)
        for number, group in enumerate(groups):
            buckets[group.tokens, number] = self._buckets(number, group)
            weights[group.tokens, number] = group.weight
        packed = weights.ravel(), buckets.ravel(), self._starts * len(groups)
        rows = csr_array(packed, shape=(len(self._terms), BUCKETS))
        rows.eliminate_zeros()
        return rows

    def named(self) -> list[dict[str, int]]:
        """For each passage, its features' names and their columns."""
        named: list[dict[str, int]] = [{} for _ in self._terms]
        rows = np.cumsum(self._ids == 0) - 1
        for number, group in enumerate(self._groups()):
            words = zip(*(part.tolist() for part in group.parts), strict=True)
            buckets = self._buckets(number, group).tolist()
            for row, ids, bucket in zip(rows[group.tokens].tolist(), words, buckets, strict=True):
                named[row][" ".join(self._words[id] for id in ids).replace("\n", "¶")] = bucket
        return named

    def _buckets(self, number: int, group: _Group) -> Ints:
        mixed = np.full(len(group.parts[0]), number, np.uint32)
        for part in group.parts:
            mixed = (mixed ^ self._hashes.take(part)) * _MULTIPLIER
        return (mixed // np.uint32(2**32 // BUCKETS)).astype(np.int32)

    def _groups(self) -> Iterator[_Group]:
        words, classes, sizes = self._ids, self._classes, np.diff(self._starts)
        at, rows = np.arange(len(words)), np.repeat(np.arange(len(sizes)), sizes)
        back = at - (words != 0)  # which stays inside the passage
        word1, class1 = words[back], classes[back]
        class2, spread = class1[back], (sizes**-0.5)[rows]
        every = slice(None)
        yield _Group(every, 0.7 * spread, (words,))
        yield _Group(every, 0.6 * spread, (word1, words))
        yield _Group(every, 0.5 * spread, (class2, class1, classes))

        is_term = (words >= _FIRST_TERM) & (words < _FIRST_TERM + len(_TERMS))
        term, zones = self._nearest_terms(is_term, rows)
        shared = np.bincount(rows[is_term], minlength=len(sizes)).clip(min=1) ** -0.5
        in_clause = (zones == 0) | (zones == 3)
        weight = np.where(in_clause, 0.7 * _MOST_IN_ZONE**-0.5 * shared[rows], 0.5 * spread)
        yield _Group(every, weight, (zones + _FIRST_ZONE, classes))
        yield _Group(every, 0.8 * weight, (zones + _FIRST_ZONE, class1, classes))

        near = np.flatnonzero((np.abs(at - term) <= _REACH) & (zones < len(_ZONES) - 1))
        places, close = near - term[near] + _REACH + _FIRST_PLACE, 0.17 * shared[rows[near]]
        yield _Group(near, close, (places, words[near]))
        yield _Group(near, close, (places, class1[near], classes[near], words[term[near]]))
        yield _Group(near, close, (places, class2[near], class1[near], classes[near]))
        yield _Group(near, close, (places, classes[near], self._terms[rows[near]]))

        # The classed words that lead up to a term, whatever stands between: "<i> <not> <have>".
        marked, outline = np.flatnonzero(is_term), []
        earlier, steps = _latest(classes < _FIRST_PLACE)[back], marked
        for _ in range(3):
            steps = earlier[steps]
            outline.append(classes[steps])
            yield _Group(marked, 0.25 * shared[rows[marked]], (*outline[::-1], words[marked]))

    def _nearest_terms(self, is_term: Mask, rows: Ints) -> tuple[Ints, Ints]:
        """For each token, where the nearest term of its passage is, and its place in _ZONES."""
        at, last = np.arange(len(rows)), len(rows) - 1
        before, after = _latest(is_term), last - _latest(is_term[::-1])[::-1]
        has_before = is_term[before] & (rows[before] == rows)
        has_after = is_term[after] & (rows[after] == rows)
        follows = has_before & ~(has_after & (after - at <= at - before))
        term = np.where(follows, before, after)
        zones = 3 * follows
        for stops in (len(_ENDS), _FIRST_TERM):
            passed = np.cumsum(self._ids < stops)
            zones += passed != passed[term]
        return term, np.where(has_before | has_after, zones, len(_ZONES) - 1)


def _latest(chosen: Mask) -> Ints:
    """For each place, the last chosen one up to it, or else the first place."""
    return np.maximum.accumulate(np.where(chosen, np.arange(len(chosen)), 0))


def _masked(passage: Passage) -> str:
    text, pieces, done = passage.text, [], 0
    for start, end in passage.spans:
        pieces.append(text[done:start].lower())
        done = end
    masked = f" {_TERMS[passage.drug]} ".join([*pieces, text[done:].lower()])
    if "@" in masked or "://" in masked:
        masked = _ADDRESS.sub(" ADDRESS ", masked)
    return f"START {masked} END".replace("’", "'").replace("&amp;", "&")
