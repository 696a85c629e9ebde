"""Finding concepts in generated posts, beside a bare search for the same wordings.

Posts are 100 English words drawn by their frequency, and three wordings of the vocabulary. The
peer only finds strings: it reads no word boundaries, slips, negation or use.
"""

import time
from collections.abc import Callable

import numpy as np
import wordfreq
from ahocorasick_rs import AhoCorasick

from peerwell.concepts import Vocabulary
from peerwell.concepts.tables import shipped_tables


def posts(wordings: list[str], count: int = 5000) -> list[str]:
    random, words = np.random.default_rng(0), wordfreq.top_n_list("en", 20_000)
    shares = np.array([wordfreq.word_frequency(word, "en") for word in words])
    drawn = random.choice(words, (count, 100), p=shares / shares.sum()).tolist()
    named = random.choice(wordings, (count, 3)).tolist()
    return [" ".join(random.permutation(a + b)) for a, b in zip(drawn, named, strict=True)]


def rate(find: Callable[[str], object], texts: list[str]) -> float:
    start = time.process_time()
    for text in texts:
        find(text)
    return len(texts) / (time.process_time() - start)


def main() -> None:
    wordings = list(shipped_tables().wordings)  # compiles them, if this is the first use
    start = time.process_time()
    vocabulary = Vocabulary.shipped()
    vocabulary.find("")
    print(f"loading: {time.process_time() - start:.2f} s")
    texts = posts(wordings)
    print(f"concepts: {rate(vocabulary.find, texts):,.0f} posts a second")
    print(f"as one text: {len(texts) * rate(vocabulary.find, [' '.join(texts)]):,.0f}")
    peer = AhoCorasick(wordings).find_matches_as_indexes
    print(f"ahocorasick_rs: {rate(peer, texts):,.0f} posts a second")


if __name__ == "__main__":
    main()
