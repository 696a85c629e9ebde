"""All that a kind of flag means: how it reads, what it does, and what moderators may decide."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Choice(NamedTuple):
    """How a decision reads. Only "clear" says that the screen was wrong. It and "release" lift."""

    button: str
    outcome: str


_CLEAR = Choice("Clear: a false alarm", "Cleared, a false alarm")
_CONFIRM = Choice("Confirm, keep withheld", "Confirmed, kept withheld")


@dataclass(frozen=True)
class FlagKind:
    title: str
    choices: Mapping[str, Choice] = field(
        default_factory=lambda: {"confirm": _CONFIRM, "clear": _CLEAR}
    )
    urgent: bool = False  # it comes first, calls the webhook, and its thread recruits nobody
    withholds: bool = True
    sidelines: bool = False  # its author is suggested to nobody
    help_setting: str = ""  # holds the text that a search on this matter is shown


SHIPPED = {  # the most urgent first
    "crisis": FlagKind(
        "Possible crisis",
        {
            "handled": Choice("Handled, keep withheld", "Handled, kept withheld"),
            "release": Choice("Release to members", "Released"),
            "clear": _CLEAR,
        },
        urgent=True,
        help_setting="crisis_help",
    ),
    "emergency": FlagKind(
        "Possible medical emergency",
        {
            "handled": Choice("Handled, ask no members", "Handled, no members asked"),
            "release": Choice("It is over: offer the thread", "Over, thread offered again"),
            "clear": _CLEAR,
        },
        urgent=True,
        withholds=False,
        help_setting="emergency_help",
    ),
    "dangerous_advice": FlagKind("May be dangerous advice", sidelines=True),
    "selling": FlagKind("May be selling drugs, or a scam", sidelines=True),
    "eating_disorder": FlagKind(
        "May promote an eating disorder", sidelines=True, help_setting="eating_disorder_help"
    ),
}
URGENT = tuple(name for name, kind in SHIPPED.items() if kind.urgent)


def flag_kind(name: str) -> FlagKind:
    """A community's own kind withholds, and does no more."""
    return SHIPPED.get(name) or FlagKind(name[:1].upper() + name[1:].replace("_", " "))
