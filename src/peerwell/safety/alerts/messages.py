"""What an alert says: kinds, counts and a link. Never a member's name or words."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from peerwell.flag_kinds import flag_kind
from peerwell.safety.alerts.queue import Alert


class Message(NamedTuple):
    title: str
    text: str
    link: str
    urgent: bool = True

    @property
    def body(self) -> str:
        return f"{self.text}\n\n{self.link}"


def headline(alert: Alert) -> str:
    return flag_kind(alert.kind).title if alert.kind else f"Peerwell cannot reach {alert.subject}"


def compose(alerts: Sequence[Alert], site: str) -> Message:
    """One message for a digest, or for any number of other alerts."""
    if alerts[0].about == "digest":
        return Message("Peerwell: your morning digest", alerts[0].subject, f"{site}/", urgent=False)
    counts, link = Counter(map(headline, alerts)), f"{site}/urgent"
    if len(alerts) > 1:
        lines = "\n".join(f"{title}: {count}" for title, count in sorted(counts.items()))
        return Message(f"Peerwell: {len(alerts)} alerts", f"{lines}\nNobody has taken them.", link)
    [title] = counts
    if alerts[0].about == "outage":
        return Message(title, "New posts may go unscreened. Please read the forum itself.", link)
    return Message(f"Peerwell: {title}", "A post needs a person. Nobody has taken it yet.", link)


def trial(site: str) -> Message:
    text = "This is only a test. Check that the link opens on your phone, and sign in there."
    return Message("Peerwell: a test alert", text, f"{site}/urgent")


def webhook_payload(event: str | None, flag: int | None, site: str) -> dict[str, object]:
    """The link is to Peerwell, since a forum's own links can spell out the post's title."""
    link = f"{site}/review?flag={flag}" if flag else f"{site}/review"
    return {"event": event, "id": flag, "link": link}
