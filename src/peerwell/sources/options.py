"""What the user can tell a reader about a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self, get_args
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from peerwell.errors import InputError

DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True)
class ReadOptions:
    """Answers to what a file cannot say for itself. `columns` maps our names to its headers."""

    columns: Mapping[str, str] = field(default_factory=dict)
    timezone: str = "UTC"
    date_order: DateOrder | None = None
    encoding: str | None = None  # None: UTF-8 or Windows Western, whichever it is
    sheet: str | None = None
    ignore_columns: tuple[str, ...] = ()  # headers that are not read, and hide no rows
    exclude_groups: tuple[str, ...] = ()
    include_groups: tuple[str, ...] = ()  # to bring in; of Discourse categories, the only ones
    all_groups: bool = False  # bring in every category, although no site.json says which are open
    public_groups: tuple[str, ...] = ()  # the categories that an earlier `all_groups` let in
    restricted_groups: tuple[str, ...] = ()  # to bring in, for those who may read them
    private_ties: bool = False  # who wrote privately to whom, and when
    id_key: str = field(default="", repr=False)  # the workspace's, for ids made from addresses

    @classmethod
    def named(cls, options: Mapping[str, Any]) -> Self:
        """From a caller's keyword arguments, any of which may be mistyped."""
        known = [option.name for option in fields(cls) if option.repr]
        for name in options:
            if name not in known:
                raise InputError(
                    f"There is no option {name!r}. The options are: {', '.join(known)}."
                )
        return cls(**options)

    def __post_init__(self) -> None:
        try:
            ZoneInfo(self.timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise InputError(
                f"{self.timezone!r} is not a time zone; give a name like Europe/London (--timezone)"
            ) from None
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(
                f"{self.encoding!r} is not an encoding; give a name like cp1252 (--encoding)"
            ) from None
        if self.date_order not in (None, *get_args(DateOrder)):
            raise InputError(
                f"the order of dates is dmy, mdy or ymd, not {self.date_order!r} (--date-order)"
            )


DEFAULT_OPTIONS = ReadOptions()
