"""Splits text into the terms that search and the models count."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces: each character is a term.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff"
# Combining accents, and the vowel signs of Hebrew, Arabic and the Indic scripts.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]+|[{_MARKS}]+)+")
# Korean joins these to nearly every noun. Two syllables are always left.
_PARTICLES = re.compile(
    "(?<=[가-힣]{2})(?:에서|에게|으로|부터|까지|[이가은는을를의에로도과와만])+$"
)
_SPELLABLE = re.compile(r"\b[a-z]{4,30}\b")
_LONGEST_TERM = 60

STOP_WORDS = frozenset(
    """a about after again also am an and any anybody anyone are as at be because been before being
    but by can could d did didn do does doesn doing don for from get got had has have having he
    hello her here hers hi him his how i if in into is isn it its just ll m may me might
    my myself no nor not of on or our ours please re s she should so some such t than thank
    thanks that the their them then there these they this those to too us ve very was we were what
    when where which while who whom why will with would you your yours""".split()  # noqa: SIM905
)


def _stemmer() -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.ascii_fold())
    return builder.filter(Filter.stemmer("english")).build()


@lru_cache(maxsize=200_000)
def term_of(word: str) -> str:
    """A word without its case, accents, English ending and Korean particles."""
    folded = unicodedata.normalize("NFKC", word[:_LONGEST_TERM]).casefold()
    return "".join(_stemmer().analyze(_PARTICLES.sub("", folded)))


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def word_spans(text: str) -> Iterator[re.Match[str]]:
    return _WORD.finditer(text)


def spellable_words(text: str) -> list[str]:
    """The different words whose spelling can be checked, in lower case."""
    return list(dict.fromkeys(_SPELLABLE.findall(text.lower())))


@cache
def english() -> dict[str, float]:
    """English words in lower case, with the share of all text that each makes up."""
    from wordfreq import get_frequency_dict

    return get_frequency_dict("en")


def per_million(word: str) -> float:
    return 1e6 * english().get(word, 0.0)


def terms(text: str) -> list[str]:
    return list(map(term_of, words(text)))


def content_terms(text: str) -> list[str]:
    """The terms that say what a text is about."""
    return [term_of(word) for word in words(text.lower()) if word not in STOP_WORDS]
