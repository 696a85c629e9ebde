"""The morning digest: when it is due, and its counts."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from peerwell.settings import Settings
from peerwell.text.plurals import counted

_LATEST = timedelta(hours=6)  # after its hour, when a server that was down still sends it


def is_due(settings: Settings, last_at: float, now: float) -> bool:
    """Once for each day in the community's own time zone, also if the hour is changed."""
    zone = ZoneInfo(settings.digest_timezone)
    here = datetime.fromtimestamp(now, zone)
    start = here.replace(hour=settings.digest_hour, minute=0, second=0, microsecond=0)
    is_new_day = datetime.fromtimestamp(last_at, zone).date() < here.date()
    return is_new_day and start <= here < start + _LATEST


def rising_in_words(count: int, site: str) -> str:
    """A theme's name is made of members' words, so only the count and a link are sent."""
    subjects = counted(count, "subject is", "subjects are")
    return f"\n{subjects} rising: {site}/themes" if count else ""


def counts_in_words(
    waiting: int, from_newcomers: int, flags: Mapping[str, int], urgent: Mapping[str, int]
) -> str:
    """`flags` and `urgent` are counts by shelf."""
    open_flags, open_urgent = (each["queue"] + each["backlog"] for each in (flags, urgent))
    return (
        f"{counted(waiting, 'thread is', 'threads are')} waiting for a reply, "
        f"{from_newcomers:,} from newcomers.\n"
        f"{counted(open_flags, 'flag is', 'flags are')} waiting for review, {open_urgent:,} urgent."
    )
