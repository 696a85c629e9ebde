"""What the detectors see of a passage: n-grams, the term's surroundings, and embeddings."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Floats
from peerwell.classify.classifiers import Rows
from peerwell.classify.encoder import MINILM, Embedder
from peerwell.classify.hashing import BUCKETS, buckets_of, hash_features, ngrams
from peerwell.errors import ModelUnavailableError
from peerwell.mentions.passages import TERM, Passage, masked, spoken

ADAPTER = Path(__file__).parent / "data" / "adapter.npz"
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
# Under one penalty, a group of features that is scaled down counts for less.
_GROUP_SCALES = (1.0, 0.5, 0.5, 0.4)
_COUNT_SCALE = 0.3
_EMBEDDING_SCALE = 0.7


def _class_of(token: str) -> str:
    return "<number>" if token.isdigit() else _CLASS_OF.get(token.removesuffix("'s"), token)


def feature_groups(passage: Passage) -> tuple[set[str], ...]:
    """The names of the features: of the passage, beside each term, in its sentence, and the term.

    Only the last group sees which condition it is, since idioms belong to particular words.
    """
    tokens = ["<start>", *masked(passage), "<end>"]
    classes = list(map(_class_of, tokens))
    beside: set[str] = set()
    sentence: set[str] = set()
    named: set[str] = set()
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
        term = passage[place - 1].removeprefix(TERM)
        phrases = (term, f"{classes[place - 1]} {term}", f"{term} {classes[place + 1]}")
        named.update(f"term: {phrase}" for phrase in phrases)
    return ngrams(tokens) | ngrams(classes, 3), beside, sentence, named


def _to_stop(tokens: list[str]) -> list[str]:
    return tokens[: next((i for i, token in enumerate(tokens) if token in _STOPS), len(tokens))]


def describe(recipe: str, passages: Sequence[Passage]) -> Rows:
    groups = list(map(feature_groups, passages))
    hashed = _class_counts(passages)
    for place, scale in enumerate(_GROUP_SCALES):
        hashed += scale * hash_features(group[place] for group in groups)
    dense = np.zeros((len(passages), DENSE_WIDTHS[recipe]), np.float32)
    if recipe == "accurate":
        for row, passage in enumerate(passages):
            dense[row] = _EMBEDDING_SCALE * _embedded(passage)
    return Rows(hashed, dense)


@cache
def embedder() -> Embedder:
    try:
        return Embedder(MINILM, download=True, adapter=ADAPTER)
    except ModelUnavailableError as error:
        raise ModelUnavailableError(
            f"{error} The `accurate` detector needs it; `fast` needs no download."
        ) from error


def _embedded(passage: Passage) -> Floats:
    """The passage's vector, then its terms' in context, which tells the sense they are used in."""
    text, spans = spoken(passage)
    states, offsets = embedder().token_states(text)
    inside = [any(a <= start < end <= b for a, b in spans) for start, end in offsets]
    means = states.mean(axis=0), (states[inside] if any(inside) else states).mean(axis=0)
    return np.concatenate([mean / np.linalg.norm(mean) for mean in means])


def _class_counts(passages: Sequence[Passage]) -> csr_array:
    """The log of a passage's length and of its words in each class, which unit rows lose."""
    counts = np.zeros((len(passages), len(_CLASSES) + 1), np.float32)
    for row, passage in enumerate(passages):
        seen = Counter(map(_class_of, passage))
        counts[row] = [*(seen[name] for name in _CLASSES), len(passage)]
    buckets = buckets_of(f"count: {name}" for name in [*_CLASSES, "tokens"])
    packed = csr_array(_COUNT_SCALE * np.log1p(counts))
    return csr_array((packed.data, buckets[packed.indices], packed.indptr), (len(counts), BUCKETS))
