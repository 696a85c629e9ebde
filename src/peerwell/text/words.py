"""Splits text into the terms that search and the models count."""

import re
import threading
import unicodedata
from collections.abc import Callable, Container, Iterator
from functools import lru_cache
from typing import NamedTuple

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces: each character is a term.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff"
# Combining accents, and the vowel signs of Hebrew, Arabic and the Indic scripts.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]+|[{_MARKS}]+)+")
_ASCII_WORD = re.compile("[a-zA-Z0-9]+")  # the same, and twice as quick
_GAPS = bytes(byte if chr(byte).isalnum() else ord(" ") for byte in range(256))
_GAPS_BUT_UNDERSCORE = _GAPS[: ord("_")] + b"_" + _GAPS[ord("_") + 1 :]
_OTHER_GAP = re.compile(rf"[^\x00-\x7f](?<![\w{_UNSPACED}{_MARKS}])")
# Korean joins these to nearly every noun. Two syllables are always left.
_PARTICLES = re.compile(
    "(?<=[가-힣]{2})(?:에서|에게|으로|부터|까지|[이가은는을를의에로도과와만])+$"
)
_SPELLABLE = re.compile(r"\b[a-z]{4,30}\b")
_LONGEST_TERM = 60
_WORDS_REMEMBERED = 200_000
# What parts two words that others write as one. It starts with a plain set, to be found quickly.
_JOINT = re.compile(
    r"""[-‐‑–\xad\u200b. ]
    (?<![a-zA-Z][a-zA-Z][. ](?=\D))                               # at once, for most spaces
    (?: (?<=[^. ])\n?                                             # X-ray
      | (?<=\b[a-zA-Z]\.)                                         # C.diff
      | (?=\d\d?\b(?![.,]\d))(?<=[a-zA-Z]\ )                      # B 12
      | (?<=\b[b-hj-zB-HJ-Z]\ )(?<!['’].\ )(?=[a-zA-Z]{3})        # x ray
      | (?<=\d\ )(?=(?i:mg|mcg|ml|iu|kg|g)\b)                     # 500 mg
    )(?=([^\W_]+))""",
    re.VERBOSE,
)
_NUMBER_IN_WORD = re.compile(r"\d(?<=[^\W\d_]{3}\d)\d*+\b")
_LETTERS = re.compile(r"[^\W_]*")

STOP_WORDS = frozenset(
    """a about after again also am an and any anybody anyone are as at be because been before being
    but by can could d did didn do does doesn doing don for from get got had has have having he
    hello her here hers hi him his how i if in into is isn it its just ll m may me might
    my myself no nor not of on or our ours please re s she should so some such t than thank
    thanks that the their them then there these they this those to too us ve very was we were what
    when where which while who whom why will with would you your yours""".split()  # noqa: SIM905
)


class Term(NamedTuple):
    start: int
    end: int
    term: str


@lru_cache(maxsize=64)
def _stemmer(thread: int) -> TextAnalyzer:
    """One for each thread, since an analyser has a state."""
    builder = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.ascii_fold())
    return builder.filter(Filter.stemmer("english")).build()


class _Terms(dict[str, str]):
    """Remembers the words met. An `lru_cache` takes twice as long, to keep them in order."""

    def __missing__(self, word: str) -> str:
        if len(self) >= _WORDS_REMEMBERED:
            self.clear()
        folded = unicodedata.normalize("NFKC", word[:_LONGEST_TERM]).casefold()
        stemmer = _stemmer(threading.get_ident())
        term = self[word] = "".join(stemmer.analyze(_PARTICLES.sub("", folded)))
        return term


term_of: Callable[[str], str] = _Terms().__getitem__
"""A word without its case, accents, English ending and Korean particles."""


def words(text: str) -> list[str]:
    runs = _ascii_runs(text, _GAPS)
    return _WORD.findall(text) if runs is None else runs


def _ascii_runs(text: str, gaps: bytes) -> list[str] | None:
    """Several times as quick as a pattern. None if the text has letters beyond ASCII."""
    text = text.replace("’", " ")  # as a phone types it, and often all that is not ASCII
    if not (text.isascii() or (text := _OTHER_GAP.sub(" ", text)).isascii()):
        return None
    return text.encode().translate(gaps).decode().split()


def _word_pattern(text: str) -> re.Pattern[str]:
    return _ASCII_WORD if text.isascii() else _WORD


def find_terms(text: str, wanted: Container[str]) -> list[Term]:
    """Where a text has some terms, as words or their other forms, in order."""
    found = [
        Term(*word.span(), term)
        for word in _word_pattern(text).finditer(text)
        if (term := term_of(word[0])) in wanted
    ]
    return sorted(found + [form for form in other_forms(text) if form.term in wanted])


def other_forms(text: str) -> Iterator[Term]:
    """The terms that a text would have if its words were joined or parted in another way."""
    whole = Term(0, -1, "")  # the parts so far of a word such as hy-po-gly-cae-mia
    for joint in _JOINT.finditer(text):
        left, right = _word_before(text, joint.start()), joint[1]
        # A range such as 1-2 is not twelve.
        if not left or (left[-1] + right[0]).isdigit():
            continue
        if joint[0] == " " and left.lower() in STOP_WORDS and len(left) > 1:
            continue
        pair = Term(joint.start() - len(left), joint.end(1), term_of(left + right))
        yield pair
        if whole.end == joint.start() and len(whole.term) < _LONGEST_TERM:
            whole = Term(whole.start, pair.end, whole.term + right)
            yield whole._replace(term=term_of(whole.term))
        else:
            whole = pair._replace(term=left + right)
    for number in _NUMBER_IN_WORD.finditer(text):
        name = _word_before(text, number.start())
        yield Term(number.start() - len(name), number.end(), term_of(name))


def _word_before(text: str, end: int) -> str:
    backwards = _LETTERS.match(text[max(0, end - _LONGEST_TERM) : end][::-1])
    return backwards[0][::-1] if backwards else ""


def spellable_words(text: str) -> list[str]:
    """The different words whose spelling can be checked, in lower case."""
    if (runs := _ascii_runs(text := text.lower(), _GAPS_BUT_UNDERSCORE)) is None:
        runs = _SPELLABLE.findall(text)
    return [run for run in dict.fromkeys(runs) if 4 <= len(run) <= 30 and run.isalpha()]


def terms(text: str) -> list[str]:
    return [*map(term_of, words(text)), *(form.term for form in other_forms(text))]


def content_terms(text: str) -> list[str]:
    """The terms that say what a text is about."""
    return [term_of(word) for word in words(text.lower()) if word not in STOP_WORDS]
