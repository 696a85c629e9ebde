"""The fields of a network's JSON that keep a post out, as tools flatten them into columns."""

import re
from collections.abc import Mapping

from peerwell.sources import withholding
from peerwell.sources.table import cells
from peerwell.sources.withholding import BOT, CLOSED, DELETED, PRIVATE, REPOST, WITHHELD


def _of_account(field: str) -> str:
    return " ".join(f"{owner}.{field}" for owner in ("author", "user", "account"))


# Any value but a plain no counts, since many of these hold an id or a word.
_MARKS = {
    "later_deleted": ("_meta.was_deleted_later was_deleted_later", "deleted later"),
    "removed_by": ("removed_by_category", DELETED),
    "local_only": ("local_only", PRIVATE),
    "withheld": ("withheld withheld.country_codes withheld_in_countries", WITHHELD),
    "copyright": ("withheld.copyright withheld_copyright", WITHHELD),
    "by_bot": (f"bot is_bot {_of_account('bot')} {_of_account('is_bot')}", BOT),
    "repeats": (
        "referenced_tweets.retweeted.id referenced_posts.retweeted.id retweeted_status.id_str "
        "retweeted_status.id retweeted_status retweeted_id retweet_id retweeted_tweet "
        "retweeted_tweet.id retweet_status_id reblog.id reblog reblog_of_id crosspost_parent",
        REPOST,
    ),
    "is_repost": ("is_retweet is_repost is_reblog is_boost is_crosspost", REPOST),
}
_SWITCHES = ("noindex", "indexable", "discoverable")
_REPOST_KINDS = ("retweet", "retweeted", "repost", "reblog", "boost")

NETWORK_CLUES = {
    **{name: headers for name, (headers, _) in _MARKS.items()},
    **{name: _of_account(name) for name in _SWITCHES},
    "protected_account": f"{_of_account('protected')} {_of_account('is_protected')}",
    "suspended_account": "account.suspended",
    "subreddit_type": "subreddit_type",
    "tweet_type": "tweet_type referenced_tweets.type reference_type type",
    "references": "referenced_tweets referenced_posts",
    "edit_history": "edit_history_tweet_ids edit_history_post_ids",
}
_ANY = frozenset(NETWORK_CLUES)


def network_reason(row: Mapping[str, object], id_column: str) -> str:
    """Why the network's own reader would leave this row's post out, or ''."""
    text = row.get("text")
    if not _ANY.isdisjoint(row) and (reason := account_reason(row) or _marked(row, id_column)):
        return reason
    return REPOST if isinstance(text, str) and withholding.is_retweet(text) else ""


def account_reason(row: Mapping[str, object]) -> str:
    """Why all the posts of this row's author must go, or ''."""
    if _is_set(row.get("protected_account")):
        return PRIVATE
    if _is_set(row.get("suspended_account")):
        return CLOSED
    switches = {name: _is_set(row[name]) for name in _SWITCHES if cells.name(row.get(name))}
    return withholding.consent_reason(**switches)


def _marked(row: Mapping[str, object], id_column: str) -> str:
    if reason := withholding.subreddit_reason(cells.name(row.get("subreddit_type")).casefold()):
        return reason
    for name, (_, reason) in _MARKS.items():
        if _is_set(row.get(name)):
            return reason
    kind, references = str(row.get("tweet_type")).casefold(), str(row.get("references"))
    if kind in _REPOST_KINDS or re.search(r"""type['"]?[:=] ?['"]?retweeted""", references):
        return REPOST
    history = re.findall(r"[0-9]+", str(row.get("edit_history")))
    replaced = withholding.is_replaced(cells.identifier(row.get(id_column)), history)
    return withholding.REPLACED if replaced else ""


def _is_set(cell: object) -> bool:
    """A cell here may hold a whole object, or its JSON."""
    if isinstance(cell, Mapping | list | tuple):
        return bool(cell)
    return cell not in ("[]", "{}") and not cells.is_no(cells.text(cell)[:40])
