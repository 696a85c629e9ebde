"""Why a post stays out. A network's JSON and any table made from it share these rules."""

import re
from collections.abc import Sequence

BOT = "bot"
CLOSED = "account closed"
DELETED = "deleted"
HIDDEN = "hidden"
# On Mastodon these two are off until the user turns them on, so they tell of no choice.
NOT_DISCOVERABLE = "not opted in to discovery"
NOT_INDEXABLE = "not opted in to search"
OPTED_OUT = "opted out"
PRIVATE = "private"
REPLACED = "replaced by an edit"
REPOST = "repost"
WITHHELD = "withheld"

# A scan's prefilter must pass every line that these match.
_REMOVAL_NOTICE = re.compile(
    r"""\s*(?:
        \\?\[\ ?(?:deleted|removed)(?:\ by\ (?:[^][\n]|\[[^][\n]*\]){1,300})?\ ?\\?\]
      | \((?:post|topic)\ (?:deleted|withdrawn)\ by\ author[^()\n]{0,100}\)
      | [*\[]?(?:this\ )?(?:post|message|comment|reply)\ (?:has\ been\ |was\ )?(?:deleted|removed)
        (?:\ by\ (?:a\ |an\ |the\ |its\ )?(?:author|user|moderator|admin|administrator))?\.?[*\]]?
    )\s*""",
    re.IGNORECASE | re.VERBOSE,
)
_OVERWRITTEN = "This post was mass deleted and anonymized with"  # it follows random words
_REDDIT_BOT = re.compile(r"(?i:^automoderator|-modteam|[_-]bot)$|[a-z]Bot$")
_OPEN_SUBREDDITS = ("", "public", "restricted", "archived")


def is_removal_notice(text: str) -> bool:
    """Whether a text is what a forum or network leaves in place of a deleted post."""
    if text in ("[deleted]", "[removed]"):  # millions of a Reddit dump's lines
        return True
    return bool(_REMOVAL_NOTICE.fullmatch(text)) or _OVERWRITTEN in text[-120:]


def is_removed_title(title: str) -> bool:
    """Only a notice in brackets, since a member may well head a question "Post removed"."""
    return title.startswith("[") and is_removal_notice(title)


def is_reddit_bot(name: str) -> bool:
    """No field marks one, so its name has to."""
    return bool(_REDDIT_BOT.search(name))


def subreddit_reason(kind: str) -> str:
    if kind in _OPEN_SUBREDDITS:
        return ""
    return "on a profile page" if kind == "user" else PRIVATE


def is_retweet(text: str) -> bool:
    return text.startswith("RT @")


def is_replaced(tweet_id: str, history: Sequence[str]) -> bool:
    """Each edit has an id of its own, and the last in the history replaces the others."""
    return tweet_id in history[:-1]


def consent_reason(
    noindex: bool | None = None, indexable: bool | None = None, discoverable: bool | None = None
) -> str:
    """From a Mastodon account's switches. None: never set, or unknown to its server."""
    if noindex:
        return OPTED_OUT
    if indexable is False:
        return NOT_INDEXABLE
    return NOT_DISCOVERABLE if discoverable is False else ""
