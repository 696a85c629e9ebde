"""What the formats share: one JSON value in, records out, and the reasons for leaving one out."""

import codecs
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec

from peerwell.errors import InputError
from peerwell.records import Record, Skipped
from peerwell.sources import limits
from peerwell.text.markup import plain_text

BROKEN = "broken line"
NOT_A_POST = "not a post"
TOO_LONG = "too long"
UNREADABLE = "missing or wrong field"

UNDATED = datetime(1970, 1, 1, tzinfo=UTC)
"""The `created_at` of a post whose source gives it no time."""

Name = Annotated[str, msgspec.Meta(max_length=limits.NAME_CHARACTERS)]
Id = Annotated[str, msgspec.Meta(min_length=1, max_length=limits.NAME_CHARACTERS)]
Count = Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)]

_YEARS = range(1971, 2200)
_NO_LANGUAGE = frozenset(("", "und", "zxx", "qam", "qct", "qht", "qme", "qst"))


@dataclass(frozen=True, slots=True)
class LineFormat:
    """A format in which each line stands alone.

    A repost gives Skipped(REPOST) and then the post that it repeats, so an id can recur.
    A Skipped with a count of 0 only takes back the post that it names.
    """

    name: str
    recognises: Callable[[dict[str, Any]], bool]
    read: Callable[[bytes], list[Record]]
    withdraws: bool = False  # whether a line can take back the post of another

    def parse(self, line: bytes) -> list[Record]:
        """The records of one line. A blank line has none, and a broken one gives a Skipped."""
        return read_or_skip(self.read, line.removeprefix(codecs.BOM_UTF8))


def read_or_skip(read: Callable[[bytes], list[Record]], line: bytes) -> list[Record]:
    try:
        return read(line)
    except InputError:
        return [Skipped(TOO_LONG)]
    except msgspec.ValidationError:
        return [Skipped(UNREADABLE)]
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return [Skipped(BROKEN)] if line.strip() else []
    except (ValueError, OverflowError, OSError):  # a date or number that is none
        return [Skipped(UNREADABLE)]


def own_words(text: str, opens: bool = False) -> str:
    return plain_text(limits.within_post_limit(text), opens)


def unix_time(seconds: float | str) -> datetime:
    return instant(datetime.fromtimestamp(float(seconds), UTC))


def iso_time(written: str) -> datetime:
    return instant(datetime.fromisoformat(written))


def instant(moment: datetime) -> datetime:
    if moment.year not in _YEARS:
        raise ValueError(moment)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def languages(tags: Iterable[str | None]) -> str:
    """Primary tags, without those that stand for an unknown language or for none."""
    primary = ((tag or "").replace("_", "-").partition("-")[0].lower() for tag in tags)
    return "|".join(dict.fromkeys(tag for tag in primary if tag not in _NO_LANGUAGE))
