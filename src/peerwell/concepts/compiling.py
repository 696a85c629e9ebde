"""Joins our own wordings and the dependencies' names into one set of tables.

A wording goes to the first that claims it: our lists, the ontology, the drug dictionary, and
then the mention lexicon, whose issues are broader than concepts.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator

from wordfreq import get_frequency_dict

from peerwell.concepts import sources
from peerwell.concepts.phrases import key
from peerwell.concepts.tables import DATA, LEXICON, NOTHING, Tables

# Shares of English words. A borrowed name that is commoner than this has an everyday sense.
_EVERYDAY = {"condition": 4e-6, "symptom": 1.5e-6, "drug": 1.5e-6, "brand": 1e-7}
_REAL_WORD = 3e-8  # and so no slip
_COMMON = 3e-5
_MOST_WORDS = 5  # of a borrowed name; nobody writes the longer ones
_SHORTEST_CORRECTED = 6  # letters; one more for a drug, as short brands are much alike


def compile_tables() -> Tables:
    tables, rules = Tables({}, {}, {}, {}), _read("rules")
    frequency, dictionary = get_frequency_dict("en"), sources.drug_dictionary()
    borrowed = [*sources.phenotypes(), *sources.rare_diseases(), *sources.drugs(dictionary)]
    by_name = {key(name): each.id for each in borrowed[::-1] for name in each.synonyms}
    by_name |= {key(each.name): each.id for each in borrowed[::-1]}
    _claim(tables, NOTHING, expand(rules["ignore"]["phrases"], rules["words"]))
    for kind in ("drug", "condition", "symptom"):
        for name, listed in _read(kind + "s")[kind].items():
            _add_own(tables, name, kind, expand(listed, rules["words"]), by_name)
    own_words = {word for phrase in tables.wordings for word in phrase.split()}
    for each in borrowed:
        names = [each.name, *each.synonyms]
        if kept := [name for name in names if _distinctive(name, each, frequency)]:
            # What is already known under this name gains the synonyms.
            known = each.id if each.id in tables.concepts else tables.wordings.get(key(each.name))
            id = known or each.id
            free = [name for name in kept if key(name) not in tables.wordings]
            plain = each.name if each.kind == "drug" else _plainest(free or kept, frequency)
            tables.concepts.setdefault(id, (plain, each.name, each.kind))
            _claim(tables, id, map(str.lower, kept))
    _add_lexicon(tables)
    _add_plurals(tables, frequency)
    for id in tables.concepts.keys() - tables.wordings.values():
        del tables.concepts[id]
    tables.slips.update(
        _slips(own_words, set(dictionary["drug_variant_to_canonical"]), tables, frequency)
    )
    return tables


def expand(listed: str, words: dict[str, str]) -> list[str]:
    """The wordings of a list such as "itch{|y|ing}, <cannot> sleep"."""
    pending = [each.strip() for each in reversed(listed.split(","))]
    done = []
    while pending:
        each = re.sub(r"<(\w+)>", lambda name: "{" + words[name[1]] + "}", pending.pop())
        if choice := re.search(r"\{([^{}]*)\}", each):
            head, tail = each[: choice.start()], each[choice.end() :]
            pending += [head + option + tail for option in reversed(choice[1].split("|"))]
        elif each.strip():
            done.append(" ".join(each.split()))
    return list(dict.fromkeys(done))


def _read(name: str) -> dict[str, dict[str, str]]:
    return tomllib.loads((DATA / f"{name}.toml").read_text("utf-8"))


def _claim(tables: Tables, id: str, wordings: Iterable[str]) -> None:
    for wording in wordings:
        if (phrase := key(wording)) not in tables.wordings:
            tables.wordings[phrase] = id
            if capitals := re.search(r"[A-Z]{2,}", wording):
                tables.cased[phrase] = capitals[0]


def _add_own(
    tables: Tables, name: str, kind: str, wordings: list[str], by_name: dict[str, str]
) -> None:
    technical = name if kind == "drug" else wordings[0][0].upper() + wordings[0][1:]
    id = sources.drug_id(name) if kind == "drug" else by_name.get(key(technical))
    if id is None or id in tables.concepts:
        id = f"{kind}:{key(technical).replace(' ', '-')}"
    tables.concepts[id] = name, technical, kind
    _claim(tables, id, [*wordings, name.lower()])


def _distinctive(name: str, of: sources.Named, frequency: dict[str, float]) -> bool:
    words = key(name).split()
    if len(name) < 5 or name.isupper() or len(words) > _MOST_WORDS:
        return False
    if not all(word.isalnum() for word in words):
        return False
    brand = of.kind == "drug" and name != of.name
    if len(words) > 1 and not brand:
        return True
    return min(frequency.get(word, 0) for word in words) < _EVERYDAY["brand" if brand else of.kind]


def _plainest(names: list[str], frequency: dict[str, float]) -> str:
    """The name that people are likeliest to use: short, and with no rare word."""

    def likelihood(name: str) -> float:
        words = key(name).split()
        return min(frequency.get(word, 1e-9) for word in words) * 0.01 ** len(words)

    # The ontology's own name stands unless another is far likelier.
    best = max(names, key=likelihood)
    return best if likelihood(best) > 5 * likelihood(names[0]) else names[0]


def _add_lexicon(tables: Tables) -> None:
    issues = tomllib.loads(LEXICON.read_text("utf-8"))
    for issue, entry in issues.items():
        if entry.get("concepts") and "terms" not in entry:
            continue  # its wordings come from here
        if (id := tables.wordings.get(key(issue))) == NOTHING:
            continue  # "thyroid" is an organ, and its diseases are listed apart
        if id is None:
            id = f"condition:{key(issue).replace(' ', '-')}"
            tables.concepts[id] = issue.capitalize(), issue.capitalize(), "condition"
        _claim(tables, id, [*entry.get("terms", ()), *entry.get("exact", ())])
        _claim(tables, NOTHING, entry.get("unless", ()))


def _add_plurals(tables: Tables, frequency: dict[str, float]) -> None:
    """Of drugs, and of whatever else has a plural that is a word."""
    for phrase, id in list(tables.wordings.items()):
        plural = re.sub(r"(?<=[^aeou])y$", "ie", phrase) + "s"
        last = plural.rpartition(" ")[2]
        used = last in frequency or id.startswith("drug:")  # "Ozempic's"
        if used and not last.endswith("ss") and plural not in tables.wordings:
            if phrase in tables.cased:
                tables.cased[plural] = tables.cased[phrase]
            tables.wordings[plural] = id


def _slips(
    words: set[str], substances: set[str], tables: Tables, frequency: dict[str, float]
) -> dict[str, str]:
    """Near spellings of our own words that are no word, no drug, and near to no other name."""
    every = {word for phrase in tables.wordings for word in phrase.split()}
    # A slip in a common word, such as "walking", is as likely to be meant for some other.
    words = {w for w in words if tables.wordings.get(w) or frequency.get(w, 0) < _COMMON}
    drugs = {p for p, id in tables.wordings.items() if id.startswith("drug:") and " " not in p}
    taken, meant = every | substances, defaultdict(list)
    for word in sorted(words | drugs):
        if len(word) >= _SHORTEST_CORRECTED + (word in drugs) and word.isalpha():
            for slip in set(_misspellings(word)) - taken:
                if frequency.get(slip, 0) < _REAL_WORD:
                    meant[slip].append(word)
    return {
        slip: near[0]
        for slip, near in sorted(meant.items())
        if near[0] in words and len({tables.wordings.get(word, word) for word in near}) == 1
    }


def _misspellings(word: str) -> Iterator[str]:
    """One letter dropped, doubled or swapped with the next, or one vowel for another."""
    for at in range(1, len(word)):
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        yield from (head + tail, head + letter * 2 + tail, head + tail[:1] + letter + tail[1:])
        if letter in "aeiouy":
            yield from (head + vowel + tail for vowel in "aeioy")
    yield word + "e"
