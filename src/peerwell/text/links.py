"""Links back to the forum."""

import re

_WEB_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)


def full_link(url: str, forum_url: str) -> str:
    """An http(s) address for a stored link, or '' if there is none that is safe to follow."""
    if url.startswith("/"):
        url = forum_url.rstrip("/") + url
    return url if _WEB_ADDRESS.fullmatch(url) else ""
