"""Splits text into the terms that search and the models count."""

import re
import unicodedata
from collections.abc import Container, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces: each character is a term.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff"
# Combining accents, and the vowel signs of Hebrew, Arabic and the Indic scripts.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]+|[{_MARKS}]+)+")
_ASCII_WORD = re.compile("[a-zA-Z0-9]+")  # the same, and twice as quick
_GAPS = bytes(byte if chr(byte).isalnum() else ord(" ") for byte in range(256))
_TYPOGRAPHY = "’“”‘…—–\xa0"  # in most posts, all that is not ASCII
# Korean joins these to nearly every noun. Two syllables are always left.
_PARTICLES = re.compile(
    "(?<=[가-힣]{2})(?:에서|에게|으로|부터|까지|[이가은는을를의에로도과와만])+$"
)
_SPELLABLE = re.compile(r"\b[a-z]{4,30}\b")
_LONGEST_TERM = 60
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


def _stemmer() -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.ascii_fold())
    return builder.filter(Filter.stemmer("english")).build()


@lru_cache(maxsize=200_000)
def term_of(word: str) -> str:
    """A word without its case, accents, English ending and Korean particles."""
    folded = unicodedata.normalize("NFKC", word[:_LONGEST_TERM]).casefold()
    return "".join(_stemmer().analyze(_PARTICLES.sub("", folded)))


def words(text: str) -> list[str]:
    text = _without_typography(text)
    return (
        text.encode().translate(_GAPS).decode().split() if text.isascii() else _WORD.findall(text)
    )


def _without_typography(text: str) -> str:
    for mark in _TYPOGRAPHY:
        if text.isascii():
            break
        text = text.replace(mark, " ")
    return text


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
    text = _without_typography(text.lower())
    if not text.isascii() or "_" in text:
        return list(dict.fromkeys(_SPELLABLE.findall(text)))
    return [word for word in dict.fromkeys(words(text)) if 4 <= len(word) <= 30 and word.isalpha()]


@cache
def english() -> dict[str, float]:
    """English words in lower case, with the share of all text that each makes up."""
    from wordfreq import get_frequency_dict

    return get_frequency_dict("en")


def per_million(word: str) -> float:
    return 1e6 * english().get(word, 0.0)


def terms(text: str) -> list[str]:
    return [*map(term_of, words(text)), *(form.term for form in other_forms(text))]


def content_terms(text: str) -> list[str]:
    """The terms that say what a text is about."""
    return [term_of(word) for word in words(text.lower()) if word not in STOP_WORDS]
