"""What is left to set up. Each step is ticked by the workspace's real state."""

from typing import NamedTuple

from peerwell.accounts.staff import Account
from peerwell.community import Community
from peerwell.settings import Settings


class Step(NamedTuple):
    label: str
    path: str
    reason: str
    done: bool


def checklist(community: Community, account: Account) -> list[Step]:
    """Empty once it is dismissed or finished, and for all but the admins of a real community."""
    settings = community.settings
    if account.role != "admin" or settings.invented or not settings.show_checklist:
        return []
    steps = [
        Step(
            "Choose a password",
            "/account",
            "The link that let you in works only once.",
            account.has_password,
        ),
        Step(
            "Set up alerts",
            "/alerts",
            "Say who is told in a crisis, and send them a test.",
            _alerts_arrive(community),
        ),
        Step(
            "Add your help numbers",
            "/settings#help",
            "For a crisis and for a medical emergency, in your country.",
            _has_help_numbers(settings),
        ),
        Step(
            "Invite a colleague",
            "/staff",
            "So that flags are seen when you are away.",
            len(community.accounts.staff.accounts()) > 1,
        ),
        Step(
            "Fill the library",
            "/library",
            "Your own leaflets or website, offered beside members’ answers.",
            bool(community.collections()),
        ),
    ]
    return [] if all(step.done for step in steps) else steps


def _alerts_arrive(community: Community) -> bool:
    contacts = community.alerts.contacts
    channels = [channel for contact in contacts.all() for channel in contact.channels]
    return any(
        channel and channel.worked_at and not channel.problem
        for channel in (*channels, contacts.webhook())
    )


def _has_help_numbers(settings: Settings) -> bool:
    texts = settings.crisis_help, settings.emergency_help
    return all(any(map(str.isdigit, text)) for text in texts)
