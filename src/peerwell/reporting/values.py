"""Numbers as a report may show them. What is hidden here is absent from every form of it."""

from dataclasses import dataclass
from datetime import timedelta

from peerwell.stats.small_counts import FEWEST, HIDDEN, written_count
from peerwell.text.times import duration
from peerwell.vitality.shares import Share

FEWEST_TO_SPLIT = 2 * FEWEST  # with fewer, to say which side is small would all but give its size
NOT_KNOWN = "not known"
NOT_TIMED = "not timed"
TOO_FEW = "too few to tell"
_FEW = f"under {FEWEST}"


@dataclass(frozen=True)
class Value:
    """`number` is a count, a share or seconds. It is None if it is hidden or not known."""

    text: str
    number: float | None = None
    detail: str = ""
    count: int | None = None  # these three are a share's
    of: int | None = None
    too_recent: int | None = None


def is_small(count: float) -> bool:
    """Nought is not: it is about nobody."""
    return 0 < count < FEWEST


def count_value(count: int, *parts: Value) -> Value:
    """A total, which is hidden if taking away the shares shown of it would leave a small count."""
    if is_small(count):
        return Value(_FEW)
    if any(is_small(count - (part.of or 0) - (part.too_recent or 0)) for part in parts):
        return Value(HIDDEN, detail="it would give away a small count")
    return Value(f"{count:,}", count)


def share_value(share: Share, nothing: str) -> Value:
    count, of, recent = share.count, share.of, share.too_recent
    late = f"{written_count(recent)} too recent to judge" if recent else ""
    shown_recent = None if is_small(recent) else recent
    if not of:
        return Value("too soon to tell" if recent else nothing, None, late, None, 0, shown_recent)
    number, shown_count, whole = None, None, f"of {written_count(of)}"
    if of < FEWEST or (of < FEWEST_TO_SPLIT and 0 < count < of):
        text, whole = TOO_FEW, f"{written_count(of)} in all"
    elif is_small(count):
        text = _FEW
    elif is_small(of - count):
        text = f"all but {FEWEST - 1} or fewer"
    else:
        number, shown_count, whole = count / of, count, f"{count:,} {whole}"
        text = _percent(number)
    detail = "; ".join(filter(None, [whole, late]))
    return Value(text, number, detail, shown_count, None if is_small(of) else of, shown_recent)


def wait_value(median: timedelta | None, waits: int, nothing: str, unended: str) -> Value:
    if waits < FEWEST:
        return Value(TOO_FEW if waits else nothing)
    if median is None:
        return Value(NOT_KNOWN, detail=unended)
    return Value(duration(median), 60 * (median.total_seconds() // 60))


def _percent(share: float) -> str:
    """Only all is 100%, and only none 0%."""
    return "over 99%" if 0.99 < share < 1 else "under 1%" if 0 < share < 0.01 else f"{share:.0%}"
