"""Stops a table whose unknown columns may hide rows, or may hold the text that was not found."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from peerwell.errors import InputError
from peerwell.sources.table import cells
from peerwell.sources.table.columns import UNKNOWN, Row
from peerwell.sources.table.privacy_columns import PUBLIC_WORDS, STATE_WORDS, reason_to_withhold

_ROWS_BETWEEN_CHECKS = 5000  # so that a long scan stops before it has saved anything
_MOST_STATES = 12
_PROSE = re.compile(r"[^\W\d]+\W+[^\W\d]+\W+[^\W\d]")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_HIDING_NAME = re.compile(
    r"delet|remov|hid(?:e|den)|priv[aeé]|confiden|secret|sensitive|restrict|trash|withdraw|supprim|"
    r"masqu|cach[ée]\b|gelöscht|geloescht|vertraulich|versteckt|borrad|elimina|ocult|verwijder"
)
# Programs' own columns that only sound as if they might hide a post.
_SOUNDS_HIDING = re.compile(
    r"post delete (?:user|reason)|possibly sensitive|score hidden|hide (?:score|smilies)|^can "
    r"|^index$|^media only$|hide collections|^account show |robot indexable|brand safe"
)
_HARMLESS_WORDS = frozenset(
    """accepted account admin adult allow allowsmilie answer answered archived attach attachment
    attachments author awards bbcode best blue bookmarked can checksum children clicked closed
    collapsed comments contest controversiality cook count created crosspostable depth
    distinguished downs edit editable edited edits email emoji enable expanded favorited
    favourited featured female first flair following gallery gender gilded gildings has hearts
    helpful html icon iconid id ids image infraction karma label language length level liked
    likes link links locked male media meta method mod moderator muted newcomer newsletter no
    notify nsfw num number op order original over pinned points poll position postcount premium
    probability profile quarantine question quote quoted quotes rank rating ratio reactions
    read reads reblogged replies reply reported reportthreadid retweeted retweets robot root
    saved score self send sentiment sex shares showsignature sig signature smilies solution
    solved spoiler stickied sticky submitter subscribed thanks translator truncated unnamed ups
    upvoted user verified version video visited votes wiki yours""".split()  # noqa: SIM905
)
# With these clues: a Mastodon post has a content warning; a Discourse post is by staff.
_HARMLESS_BESIDE = {"sensitive": "warning", "staff": "on_discourse"}
# A harmless word beside one of these is not harmless: "admin only", "allow public".
_LIMITING_WORDS = frozenset(
    """only public publish share consent visible show view see staff internal approved not opt
    exclude excluded banned hold indexable noindex discoverable""".split()  # noqa: SIM905
)


def with_columns_settled(rows: Iterable[Row]) -> Iterator[Row]:
    """Passes rows on. It may raise after any number of them, so keep none until the last."""
    watch = _Watch()
    for count, row in enumerate(rows, 1):
        if (unknown := row[1].pop(UNKNOWN, None)) and not _stays_out(row):
            watch.see(row[1], unknown)
        if count % _ROWS_BETWEEN_CHECKS == 0:
            watch.check()
        yield row
    watch.check()


def doubted_columns(rows: Iterable[Row]) -> list[str]:
    """The headers that `with_columns_settled` would ask about."""
    watch = _Watch()
    for row in rows:
        if (unknown := row[1].get(UNKNOWN)) and not _stays_out(row):
            watch.see(row[1], unknown)
    return watch.doubts()


def _stays_out(row: Row) -> bool:
    try:
        return bool(reason_to_withhold(row[1]) or row[1].get("recipient"))
    except InputError:  # told with its number, when the row is read
        return True


class _Column:
    """What one unknown column has held, in the rows that would come in."""

    def __init__(self, header: str) -> None:
        self.values: set[str] = set()
        self.prose = 0
        words = [word.casefold() for word in _WORD.findall(header)]
        name = " ".join(words)
        known = bool(_SOUNDS_HIDING.search(name))
        self._sounds_hiding = not known and bool(_HIDING_NAME.search(name))
        self._harmless = known or (
            not _HARMLESS_WORDS.isdisjoint(words) and _LIMITING_WORDS.isdisjoint(words)
        )

    def marks_rows(self) -> bool:
        """Whether it says yes or no, and nothing says that this is harmless."""
        marks = {value for value in self.values if not cells.is_no(value)}
        if self._sounds_hiding:
            return bool(marks)
        # A column of ones alone is more likely the number of a site or a version.
        return (not self._harmless and self.values != {"1"} and bool(marks)) and all(
            map(cells.is_yes, marks)
        )

    def names_audiences(self) -> bool:
        words = {value.casefold() for value in self.values} - {""}
        if len(self.values) > _MOST_STATES or self._harmless:
            return False
        return not words.isdisjoint(STATE_WORDS) or (len(words) > 1 and bool(words & PUBLIC_WORDS))


class _Watch:
    def __init__(self) -> None:
        self._columns: dict[str, _Column] = {}
        self._rows = 0
        self._has_text = False

    def see(self, row: dict[str, Any], unknown: Mapping[str, object]) -> None:
        self._rows += 1
        self._has_text = self._has_text or bool(row.get("text"))
        for header, cell in unknown.items():
            if _HARMLESS_BESIDE.get(header) in row:
                continue
            column = self._columns.get(header) or self._columns.setdefault(header, _Column(header))
            if len(column.values) <= _MOST_STATES:
                column.values.add(_short(cell))
            if not self._has_text and isinstance(cell, str) and _PROSE.search(cell[:200]):
                column.prose += " " in cell

    def doubts(self) -> list[str]:
        return [
            name for name, it in self._columns.items() if it.marks_rows() or it.names_audiences()
        ]

    def check(self) -> None:
        if doubts := self.doubts():
            raise InputError(self._question(*doubts))
        prose = {name: column.prose for name, column in self._columns.items()}
        if not self._has_text and prose and 2 * max(prose.values()) >= self._rows:
            raise InputError(
                f"no text was found, but the column {max(prose, key=prose.__getitem__)!r} holds "
                "sentences; say that it is the text (--column text=HEADER), or ignore it "
                "(--ignore-column HEADER)"
            )

    def _question(self, first: str, *others: str) -> str:
        meanings = (
            "any word but “public” there marks a post to keep out (--column visibility=HEADER)"
            if self._columns[first].names_audiences()
            else "yes there marks a post to keep out (--column private=HEADER), or that no does "
            "(--column public=HEADER)"
        )
        more = f". The same goes for {', '.join(map(repr, others[:10]))}" if others else ""
        return (
            f"the column {first!r} may say which posts must stay out; say that {meanings}, "
            f"or that it hides no posts (--ignore-column HEADER){more}"
        )


def _short(cell: object) -> str:
    if isinstance(cell, str):
        return cell[:40].strip()
    return "" if cell is None or cell == [] or cell == {} else str(cell)[:40]
