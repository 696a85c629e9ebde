"""Days and lengths of time in words."""

from datetime import date, timedelta

from peerwell.text.plurals import counted

# Each unit's length in seconds, and how many seconds make it the one to use.
_UNITS = (
    ("year", 365 * 86400, 730 * 86400),
    ("day", 86400, 2 * 86400),
    ("hour", 3600, 2 * 3600),
    ("minute", 60, 60),
)


def duration(span: timedelta) -> str:
    """A length of time in whole units of the size that people would use."""
    seconds = span.total_seconds()
    for unit, length, least in _UNITS:
        if seconds >= least:
            return counted(int(seconds // length), unit)
    return "under a minute"


def day(moment: date) -> str:
    return f"{moment.day} {moment:%b %Y}"
