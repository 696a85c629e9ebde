"""All that the bot ever says, and the link by which a member stops it."""

import hashlib
import hmac
import ipaddress
import re
import unicodedata
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from peerwell.flag_kinds import flag_kind
from peerwell.forums.discourse.links import THREADS
from peerwell.safety.alerts.courier import site_address
from peerwell.store.database import Database
from peerwell.store.erasure.block_list import digest, list_keys
from peerwell.store.gate import Label
from peerwell.store.preferences import load_settings
from peerwell.text.links import full_link

TITLE = "Could you help another member?"
_LONGEST_QUOTE = 150
_HARMLESS = ",'’?!()-%"
_IN_A_NUMBER = re.compile(r"(?<=\d)[./](?=\d)")


@dataclass(frozen=True)
class Message:
    title: str
    text: str

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(f"{self.title}\n{self.text}".encode()).hexdigest()


def public_address(database: Database) -> str:
    """Where the forum's members can open Peerwell, or '' if only this machine or network can."""
    site = site_address(database)
    return "" if _is_local(site) and not _is_local(load_settings(database).forum_url) else site


def flag_note(database: Database, kind: str, flag: int | str) -> str:
    return f"Peerwell: {flag_kind(kind).title}. {site_address(database)}/review?flag={flag}"


def is_flag_note(text: str, flag: int) -> bool:
    return bool(re.search(rf"/review\?flag={flag}\b", text))


def request(database: Database, thread: str, label: Label, member: str, by_bot: bool) -> Message:
    """Members' names stay out, and so does a link's slug."""
    settings, site = load_settings(database), public_address(database)
    path = f"{THREADS}{thread}" if is_on_discourse(thread, label) else label.url
    title, link = as_plain_words(label.name), full_link(path, settings.forum_url)
    query = urlencode({"member": member, "token": _tokens(database, member)[0]})
    paragraphs = [
        "Hello,",
        "Another member would welcome a reply, and we thought that you might be able to help."
        + (f" Their thread is “{title}”." if title else ""),
        link if re.fullmatch(r"[\w%/:.?=&#~+,-]+", link) else "",
        "Please answer only if you would like to. Thank you!",
        f"If you would rather not be asked again, you can opt out here: {site}/opt-out?{query}"
        if site
        else "If you would rather not be asked again, just tell us.",
        "The community's staff sent this from an automatic account, and nobody reads replies to it."
        if by_bot
        else "",
    ]
    return Message(TITLE, "\n\n".join(filter(None, paragraphs)))


def is_request(database: Database, text: str, thread: str, member: str) -> bool:
    about = re.search(rf"{THREADS}{re.escape(thread)}\b", text)
    return bool(about) and any(token in text for token in _tokens(database, member))


def is_on_discourse(thread: str, label: Label) -> bool:
    return thread.isdecimal() and label.url.startswith(THREADS)


def as_plain_words(text: str) -> str:
    """Only what no forum takes for a mention, a link, an emoji's name or markup."""
    numbers = {found.start() for found in _IN_A_NUMBER.finditer(text)}
    kept = "".join(
        sign if _is_letter(sign) or sign in _HARMLESS or at in numbers else " "
        for at, sign in enumerate(text)
    )
    words = " ".join(kept.split())
    return words if len(words) <= _LONGEST_QUOTE else f"{words[:_LONGEST_QUOTE]}…"


def is_username(name: str) -> bool:
    """A comma would add a recipient, and an @ would make an e-mail address."""
    return 0 < len(name) <= 60 and all(_is_letter(sign) or sign in "_.-" for sign in name)


def is_opt_out_token(database: Database, member: str, token: str) -> bool:
    return any(hmac.compare_digest(it.encode(), token.encode()) for it in _tokens(database, member))


def _tokens(database: Database, member: str) -> list[str]:
    """Made with the keys that a restore keeps, so that a link never stops working."""
    return [digest(key, "opt-out", member) for key in list_keys(database)]


def _is_letter(sign: str) -> bool:
    return unicodedata.category(sign)[0] in "LMN"


def _is_local(address: str) -> bool:
    host = ""
    try:
        host = urlsplit(address).hostname or ""
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return bool(host) and ("." not in host or host.endswith((".local", ".internal")))
