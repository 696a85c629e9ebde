"""Labelled passages: those written for Peerwell, the illness tweets, drug reviews, health pages."""

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from peerwell.concepts import Vocabulary
from peerwell.mentions.lexicon import Lexicon
from peerwell.mentions.passages import Passage, passages, term_spans

Item = TypeVar("Item")

FOLDER = Path(__file__).parents[1] / "data" / "mentions"
HELD_OUT = FOLDER / "held-out.txt"
_UNKNOWN = float("nan")
# Personal; someone else's, if so; figurative; feared, denied or planned. The last two only teach.
TARGETS = {
    "self": (1, 0, 0, 0),
    "other": (1, 1, 0, 0),
    "stranger": (0.5, 1, 0, 0),  # a tweet of someone whom the writer may not know
    "unclear": (0.5, _UNKNOWN, _UNKNOWN, 0),  # loose use of a word, or too little said
    "fiction": (0, _UNKNOWN, _UNKNOWN, 0),  # a joke, a story or a game's character
    "animal": (0, _UNKNOWN, 0, 0),
    "metaphor": (0, _UNKNOWN, 1, 0),
    "viewpoint": (0, _UNKNOWN, 0, 0),
    "none": (0, _UNKNOWN, _UNKNOWN, 0),
    "worry": (0.15, _UNKNOWN, 0, 1),  # some who fear a condition have it
    "negated": (0, _UNKNOWN, 0, 1),
    "considering": (0, _UNKNOWN, 0, 1),
}
_TWEET_ISSUES = {"alzheimer": "alzheimer's", "parkinson": "parkinson's"}
_TWEET_KINDS = {"awareness": "viewpoint", "non_health": "none"}
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|we|our|mom|mum|dad)\b", re.IGNORECASE)
_MARK = re.compile(r"\{(\w+):([^}]+)\}")
_VALIDATION_ONE_IN = 10
# Terms that can stand in each other's place.
_ALIKE = [
    listed.split(", ")
    for listed in (
        "asthma, diabetes, cancer, depression, anxiety, ptsd, ocd, adhd, epilepsy, lupus, eczema, "
        "arthritis, alzheimer's, dementia, covid, long covid, pneumonia, insomnia, endometriosis, "
        "crohn's, fibromyalgia, hypertension, psoriasis, gout, shingles, tinnitus, celiac, ibs, "
        "pcos, leukemia, parkinson's, bronchitis, anemia, sarcoidosis, gastroparesis, vertigo",
        "headache, migraine, cough, fever, sore throat, rash, toothache",
        "stroke, heart attack, seizure, concussion, miscarriage, panic attack",
        "headaches, migraines, allergies, seizures, ulcers, kidney stones, panic attacks",
    )
]


class Example(NamedTuple):
    passage: Passage
    kind: str

    @property
    def personal(self) -> bool:
        return self.kind in ("self", "other", "stranger")


def for_validation(text: str) -> bool:
    return zlib.crc32(text.encode()) % _VALIDATION_ONE_IN == 0


def sample(items: Sequence[Item], count: int, random: np.random.Generator) -> list[Item]:
    return [items[row] for row in random.permutation(len(items))[:count]]


def read_written(pattern: str, validation: bool | None = False) -> list[Example]:
    """Lines of a label, a tab and a text. The label is of the text's conditions together.

    With `validation` None, the lines of both sides.
    """
    examples, lexicon = [], Lexicon.shipped()
    for line in _lines(set(FOLDER.glob(pattern)) - {HELD_OUT}):
        kind, _, text = line.partition("\t")
        if kind not in TARGETS or not text:
            raise SystemExit(f"Not a label, a tab and a text: {line}")
        if validation in (None, for_validation(text)):
            spans = [(m.start, m.end) for m in lexicon.find(text) if m.issue not in lexicon.drugs]
            examples.append(Example(passages(text, spans)[0], kind))
    return examples


def read_apart(validation: bool = False) -> list[Example]:
    lines = _lines(set(FOLDER.glob("apart/*.txt")))
    return [each for line in lines if for_validation(line) == validation for each in _apart(line)]


def read_social() -> list[Example]:
    return read_written("social/*.txt", None)


def read_unseen() -> tuple[list[Example], list[Example]]:
    """Those that only the heads learn from: whole posts, then issues that are judged apart."""
    lines = _lines(set(FOLDER.glob("heads/apart/*.txt")))
    return read_written("heads/*.txt", None), [each for line in lines for each in _apart(line)]


def read_held_out() -> list[Example]:
    return [each for line in _lines({HELD_OUT}) for each in _apart(line)]


def _lines(paths: set[Path]) -> list[str]:
    lines = (line for path in sorted(paths) for line in path.read_text("utf-8").splitlines())
    return list(dict.fromkeys(line for line in lines if line.strip() and line[0] != "#"))


def _apart(line: str) -> Iterator[Example]:
    """An example for each {label:words} of a line."""
    text = _MARK.sub(r"\2", line)
    for mark in _MARK.finditer(line):
        start = len(_MARK.sub(r"\2", line[: mark.start()]))
        drug = any(each.kind == "drug" for each in Vocabulary.shipped().find(mark[2]))
        yield Example(Passage(text, [(start, start + len(mark[2]))], drug), mark[1])


def read_tweets(data: Path, validation: bool = False) -> list[Example]:
    table = pl.read_csv(data / "mentions/illness.csv").unique("text", maintain_order=True)
    examples = []
    for text, issue, kind in table["text", "issue", "fine"].rows():
        if for_validation(text) == validation:
            spans = term_spans(text, _TWEET_ISSUES.get(issue, issue), Lexicon.shipped())
            unknown = kind == "other" and not _FIRST_PERSON.search(text)
            label = "stranger" if unknown else _TWEET_KINDS.get(kind, kind)
            examples.append(Example(passages(text, spans)[0], label))
    return examples


def read_reference(data: Path) -> list[Example]:
    """Reviewers' own side effects, and health pages, which tell of nobody."""
    reviews = pl.read_csv(data / "mentions/psytar.csv").filter(pl.col("fine") == "ADR")["text"]
    pages = (data / "dialects/medquad.jsonl").read_text("utf-8").splitlines()[::3]
    texts = [(text, "self") for text in reviews]
    texts += [(json.loads(page)["text"].partition(". ")[0][:200], "viewpoint") for page in pages]
    examples = []
    for text, kind in texts:
        found = [each for each in Vocabulary.shipped().find(text) if each.kind != "drug"]
        if found and not found[0].negated:
            examples.append(Example(passages(text, [(found[0].start, found[0].end)])[0], kind))
    return examples


def varied(example: Example, random: np.random.Generator) -> Example:
    """Perhaps with another term, none marked, or careless typing, so that these say nothing."""
    text, spans, drug = example.passage
    if len(spans) == 1 and example.kind not in ("metaphor", "none") and random.random() < 0.6:
        ((start, end),) = spans
        term = text[start:end].lower()
        alike = _drugs() if drug else next((each for each in _ALIKE if term in each), [term])
        term = alike[random.integers(len(alike))]
        text, spans = text[:start] + term + text[end:], [(start, start + len(term))]
    if not spans and random.random() < 0.5:  # as for a concept that a researcher names
        found = [each for each in Vocabulary.shipped().find(text) if each.kind != "drug"]
        spans = [(each.start, each.end) for each in found]
    elif not drug and random.random() < 0.1 and len(Lexicon.shipped().find(text)) < 2:
        spans = []
    if random.random() < 0.25 and text.isascii():
        text = text.lower()
    if random.random() < 0.4:
        text = text.rstrip(".") if text.endswith(".") else text + "." * text[-1].isalnum()
    return Example(Passage(text, spans, drug), example.kind)


def amid(example: Example, asides: Sequence[str], random: np.random.Generator) -> Example:
    """Beside talk of other things, so that a long and chatty post is no sign of a disclosure."""
    text, spans, drug = example.passage
    before, after = (asides[row] for row in random.integers(len(asides), size=2))
    side = int(random.integers(3))
    before, after = f"{before}\n" * (side != 0), f"\n{after}" * (side != 1)
    moved = [(start + len(before), end + len(before)) for start, end in spans]
    return (
        Example(passages(before + text + after, moved, drug)[0], example.kind) if spans else example
    )


@cache
def _drugs() -> list[str]:
    return [term.text for term in Lexicon.shipped().terms if term.drug and term.text[-1] != "s"]
