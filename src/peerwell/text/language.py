"""Whether a community writes in English, the one language that the shipped models know."""

from collections.abc import Iterable

from peerwell.text.words import STOP_WORDS, words

# Without those that are common words in German, Dutch, Romance or Nordic languages too.
_ONLY_ENGLISH = STOP_WORDS - frozenset(
    """a also am an are as at be been can d did do don for had has have he her hers hi i in is
    just ll m me my no nor not of on or our re s so t to us ve was we will""".split()  # noqa: SIM905
)
_LEAST_WORDS = 12  # fewer, as in a title or a list of doses, often hold no such word
_LEAST_SHARE = 0.04
_CHARACTERS_READ = 600
_FOREIGN_SHARE = 0.15
_LEAST_TEXTS = 5
_NOTABLE_SHARE = 0.25


def language_notice(texts: Iterable[str]) -> str | None:
    """A warning, if many of the texts that are long enough to tell are not English."""
    long_enough = [found for text in texts if len(found := words(text.lower())) >= _LEAST_WORDS]
    if len(long_enough) < _LEAST_TEXTS:
        return None
    share = sum(not _is_english(found) for found in long_enough) / len(long_enough)
    if share < _NOTABLE_SHARE:
        return None
    return (
        f"About {share:.0%} of recent posts do not look like English. The shipped safety screens, "
        "help in search and mention models cover English only, so they will miss such posts, "
        "even those of someone in crisis. Search by words and suggestions still work."
    )


def is_foreign(text: str) -> bool:
    """Whether a text is long enough to tell, and not English."""
    found = words(text[:_CHARACTERS_READ].lower())
    if len(found) < _LEAST_WORDS or _is_english(found):
        return False
    # A list of jargon lacks the small words of English too, but has no others in their place.
    small = (w for w in found if w not in STOP_WORDS and w.isalpha())
    return sum(len(w) <= 3 or not w.isascii() for w in small) >= _FOREIGN_SHARE * len(found)


def _is_english(found: list[str]) -> bool:
    return sum(word in _ONLY_ENGLISH for word in found) >= _LEAST_SHARE * len(found)
