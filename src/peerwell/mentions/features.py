"""What the detectors see of a passage: n-grams, the term's surroundings, and embeddings."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from peerwell.arrays import Floats
from peerwell.errors import ModelUnavailableError
from peerwell.labels.classifiers import Rows, hash_features, ngrams
from peerwell.mentions.passages import HANDLE, LINK, TERM, Passage
from peerwell.text.embeddings import Embedder

EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
DENSE_WIDTHS = {"fast": 0, "accurate": 2 * 384}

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
    "<a>": "a an",
    "<be>": "is are was were am be been",
}
_CLASS_OF = {word: name for name, listed in _CLASSES.items() for word in listed.split()}
_STOPS = frozenset(".!?")
_NEAR = 6  # tokens on each side of a term
_SPOKEN = {TERM: "illness", LINK: "", HANDLE: ""}


def _class_of(token: str) -> str:
    return "<number>" if token.isdigit() else _CLASS_OF.get(token.removesuffix("'s"), token)


def feature_groups(passage: Passage) -> tuple[set[str], set[str], set[str]]:
    """The names of the features: of the passage, beside each term, and in its sentence."""
    tokens = ["<start>", *passage, "<end>"]
    classes = list(map(_class_of, tokens))
    beside: set[str] = set()
    sentence: set[str] = set()
    for place in (i for i, token in enumerate(tokens) if token == TERM):
        for view in (tokens, classes):
            for left, right in ((1, 0), (2, 0), (3, 0), (4, 0), (0, 1), (0, 2), (1, 1), (2, 1)):
                beside.add(" ".join(view[max(0, place - left) : place + right + 1]))
            before, after = _to_stop(view[:place][::-1])[::-1], _to_stop(view[place + 1 :])
            beside.update(f"just before: {token}" for token in before[-4:])
            beside.update(f"just after: {token}" for token in after[:3])
            sentence.update(f"before: {gram}" for gram in ngrams(before))
            sentence.update(f"after: {token}" for token in after)
        outline = [c for c in _to_stop(classes[:place][::-1]) if c in _CLASSES]
        beside.update(f"outline: {' '.join(outline[:size][::-1])}" for size in (1, 2, 3))
    return ngrams(tokens) | ngrams(classes, 3), beside, sentence


def _to_stop(tokens: list[str]) -> list[str]:
    return tokens[: next((i for i, token in enumerate(tokens) if token in _STOPS), len(tokens))]


def describe(recipe: str, passages: Sequence[Passage]) -> Rows:
    groups = list(map(feature_groups, passages))
    whole, beside, sentence = (hash_features(group[i] for group in groups) for i in range(3))
    hashed = whole + 0.5 * beside + 0.5 * sentence
    if recipe == "fast" or not passages:
        return Rows(hashed, np.zeros((len(passages), DENSE_WIDTHS[recipe]), np.float32))
    return Rows(hashed, np.hstack([_embed(passages), _embed(list(map(_near_term, passages)))]))


def _near_term(passage: Passage) -> Passage:
    place = passage.index(TERM) if TERM in passage else _NEAR
    return passage[max(0, place - _NEAR) : place + _NEAR]


def _embed(passages: Sequence[Passage]) -> Floats:
    return embedder().embed([" ".join(_SPOKEN.get(t, t) for t in each) for each in passages])


@cache
def embedder() -> Embedder:
    try:
        return Embedder(EMBEDDING_MODEL, download=True)
    except ModelUnavailableError as error:
        raise ModelUnavailableError(
            f"{error} The `accurate` detector needs it; `fast` needs no download."
        ) from error
