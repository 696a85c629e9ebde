"""The features of Yin et al. (2015), from spaCy's parse of a post."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from peerwell.errors import ModelUnavailableError
from peerwell.mentions.lexicon import Lexicon
from peerwell.mentions.passages import term_spans

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Token

MODEL_VARIABLE = "PEERWELL_SPACY_MODEL"
MASK = "diagnosis"

_LONGEST_TEXT = 5000
_KEPT = {"NOUN", "PROPN", "VERB", "AUX", "PRON"}
_MARKERS = {
    "<link>": re.compile(r"(?:https?://|www\.)\S+"),
    "<handle>": re.compile(r"(?<![\w/])(?:@|/?u/)\w[\w.@-]*"),
}
_HASHTAG = re.compile(r"(?<![\w&])#(?=\w)")


def grammar_features(posts: Sequence[tuple[str, str | None]], lexicon: Lexicon) -> list[list[str]]:
    """For each text and issue: lemmas of nouns, verbs and pronouns; relations to the issue, such as
    `dobj_have_diagnosis`; punctuation and emoji; and whether it has a link, hashtag or handle.
    """
    parsed = load_parser().pipe(
        (_unmarked(text) for text, _ in posts), as_tuples=True, batch_size=64
    )
    return [
        [*_words(document), *_relations(document, issue, lexicon), *_symbols(document), *markers]
        for (document, markers), (_, issue) in zip(parsed, posts, strict=True)
    ]


def load_parser() -> "Language":
    return _load(os.environ.get(MODEL_VARIABLE) or "en_core_web_sm")


@cache
def _load(name: str) -> "Language":
    try:
        import spacy
    except ImportError:
        raise ModelUnavailableError(
            "The paper's model needs spaCy. Run `pip install 'peerwell[spacy]'`, or use `fast`."
        ) from None
    try:
        return spacy.load(name, exclude=["ner"])
    except OSError:
        raise ModelUnavailableError(
            f"spaCy cannot load {name}. Run `python -m spacy download en_core_web_sm`, or set "
            f"{MODEL_VARIABLE} to the model's folder, the one with config.cfg."
        ) from None


def _unmarked(text: str) -> tuple[str, list[str]]:
    """Links and handles go, so that they neither upset the parse nor end up in a model."""
    text, markers = text[:_LONGEST_TEXT].replace("’", "'"), []
    for marker, pattern in (*_MARKERS.items(), ("<hashtag>", _HASHTAG)):
        text, found = pattern.subn("", text)
        if found:
            markers.append(marker)
    return " ".join(text.split()), markers


def _words(document: "Doc") -> Iterator[str]:
    return (_lemma(token) for token in document if token.pos_ in _KEPT and token.is_alpha)


def _relations(document: "Doc", issue: str | None, lexicon: Lexicon) -> Iterator[str]:
    """A term of several words counts as one, so relations inside it are left out."""
    masked: set[int] = set()
    for start, end in term_spans(document.text, issue, lexicon):
        span = document.char_span(start, end, alignment_mode="expand")
        masked.update(token.i for token in span or ())
    for token in document:
        if (token.i in masked) != (token.head.i in masked) and not token.is_punct:
            pair = (MASK if word.i in masked else _lemma(word) for word in (token.head, token))
            yield "_".join([token.dep_, *pair])


def _symbols(document: "Doc") -> Iterator[str]:
    for mark in document.text:
        category = unicodedata.category(mark)
        if category[0] == "P" or category == "So":
            yield mark


def _lemma(token: "Token") -> str:
    return token.lemma_.lower()
