"""The report's opening, in sentences. It is made from what the report shows, and nothing else."""

from collections.abc import Mapping, Sequence

from peerwell.reporting.figures import Figure
from peerwell.reporting.values import NOT_KNOWN, NOT_TIMED, TOO_FEW, Value

_NAMED = 3
_CHANGES = {  # each figure as a sentence's subject
    "helped": "the number of people helped",
    "wait": "the time to a first reply",
    "answered": "the share of threads answered within a day",
    "returned": "the share of newcomers who came back",
    "urgent": "the number of urgent flags",
    "handling": "the time to handle an urgent flag",
    "requests": "the share of requests that led to a reply",
    "members": "the number of members who posted",
    "posts": "the number of posts",
}


def summarise(
    figures: Mapping[str, Figure], rising: Sequence[str], fallen: Sequence[str]
) -> list[str]:
    """Paragraphs: the help given, safety, what changed, and where to look."""
    now = {name: figure.now for name, figure in figures.items()}
    watch = [
        f"More members than usual wrote about {_listed(rising)}." if rising else "",
        f"Posting has fallen clearly in {_listed(fallen)}." if fallen else "",
    ]
    paragraphs = _help(now), _safety(now), _changes(figures), watch
    return [text for sentences in paragraphs if (text := " ".join(filter(None, sentences)))]


def _help(now: Mapping[str, Value]) -> list[str]:
    members, posts, helped, wait = (now[it] for it in ("members", "posts", "helped", "wait"))
    if posts.number == 0:
        return ["Nobody posted in these dates."]
    return [
        f"{members.text} members wrote {posts.text} posts."
        if members.number and posts.number
        else "",
        f"{helped.text} people were helped by a reply to a thread that they had started."
        if helped.number
        else "",
        f"Half of new threads had a reply {_within(wait)}." if wait.number is not None else "",
        _of(now["answered"], "new threads", "had a reply within a day"),
        _of(now["returned"], "newcomers", "came back to post again"),
        _of(now["requests"], "requests to help", "led to a reply"),
    ]


def _safety(now: Mapping[str, Value]) -> list[str]:
    urgent, handling = now["urgent"], now["handling"]
    if urgent.text == NOT_KNOWN:
        return []
    if urgent.number == 0:
        return ["No post was flagged as a possible crisis or emergency."]
    return [
        f"{urgent.text.capitalize()} posts were flagged as a possible crisis or emergency.",
        "All were written before Peerwell came into use here." * (handling.text == NOT_TIMED),
        _of(now["handled"], "flags", "have been handled by a moderator"),
        f"Half of those that could be timed were handled {_within(handling)}."
        if handling.number is not None
        else "",
    ]


def _changes(figures: Mapping[str, Figure]) -> list[str]:
    verdicts = {name: figures[name].change for name in _CHANGES}
    if set(verdicts.values()) == {"not compared"}:
        return ["These figures cannot be compared with the period before."]
    sentences = [
        f"{_CHANGES[name]} {'rose' if verdict == 'higher' else 'fell'}{_from_to(figures[name])}."
        for name, verdict in verdicts.items()
        if verdict in ("higher", "lower")
    ]
    if not sentences:
        return ["No figure differs from the period before by more than chance could explain."]
    rest = "Chance could explain the other differences." * ("no clear change" in verdicts.values())
    return [f"Beside the period before, {sentences[0]}", *map(str.capitalize, sentences[1:]), rest]


def _from_to(figure: Figure) -> str:
    now, before = figure.now, figure.before
    if not before or None in (now.number, before.number) or now.text == before.text:
        return ""
    return f" from {before.text} to {now.text}"


def _of(share: Value, whole: str, did: str) -> str:
    if not share.of or share.text == TOO_FEW:
        return ""
    judged = "" if share.too_recent == 0 else " old enough to judge"
    part = "none" if share.count == 0 else "all" if share.count == share.of else share.text
    return f"Of {share.of:,} {whole}{judged}, {part} {did}."


def _within(wait: Value) -> str:
    return f"within about {wait.text}" if wait.number else "within a minute"


def _listed(names: Sequence[str]) -> str:
    items = [f"“{name}”" for name in names[:_NAMED]]
    if len(names) > _NAMED:
        items.append(f"{len(names) - _NAMED:,} more")
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
