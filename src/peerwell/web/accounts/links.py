"""One-use sign-in links."""

from datetime import timedelta

from peerwell.accounts.staff import Account, Staff

LINK_MINUTES = 30
INVITATION_HOURS = 48


def sign_in_link(staff: Staff, account: Account, address: str) -> str:
    """For whoever started the server: it signs in as soon as it is opened."""
    token = staff.new_link(account, timedelta(minutes=LINK_MINUTES))
    return f"{address}/sign-in/link?token={token}"


def invitation_link(staff: Staff, account: Account, address: str) -> str:
    """For sending to someone: it waits for a click, so a mail scanner cannot use it up."""
    token = staff.new_link(account, timedelta(hours=INVITATION_HOURS))
    return f"{address}/sign-in/invitation?token={token}"
