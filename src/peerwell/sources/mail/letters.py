"""Who sent a mail, to which list, and in answer to what. No address leaves this module."""

import re
from dataclasses import dataclass
from datetime import datetime
from email.utils import getaddresses

from peerwell.sources.addresses import shown_name, without_addresses
from peerwell.sources.mail.mbox import Headers, header_words
from peerwell.sources.withholding import BOT, OPTED_OUT
from peerwell.text.markup import plain_title
from peerwell.text.pseudonyms import Pseudonyms

_BRACKETED = re.compile(r"<([^<>]+)>")
_SPELLED = re.compile(r"(?<=\S) at (?=[\w-]+\.[\w.-]+(?:>|$| \())")
_PREFIXES = re.compile(r"(?:(?:(?:re|aw|sv|fwd?)(?:\[\d+\])? ?:|\[[^][]{1,40}\]) ?)*+", re.I)
_ANSWERS = re.compile(r"\b(?:re|aw|sv)(?:\[\d+\])? ?:", re.IGNORECASE)
_TAG = re.compile(r"\[([^][]{1,40})\]")
_DIGEST = re.compile(r"Digest, Vol \d+, Issue \d+|^Digest for \S+ - \d+ update")
_VIA = re.compile(r"'?(.+?)'? via .+")
_ORIGINAL_SENDER = ("x-original-from", "x-original-sender", "x-mailfrom", "reply-to", "cc")
_OF_A_MAILBOX = ("received", "delivered-to", "return-path", "x-gmail-labels", "x-mozilla-status")
_OF_PIPERMAIL = {"from", "date", "subject", "in-reply-to", "references", "message-id"}


@dataclass(slots=True)
class Letter:
    """A mail without its body. Ids are keyed hashes, since even a Message-ID holds an address."""

    id: str
    author: str
    author_name: str
    sent_at: datetime | None
    subject: str  # without "Re:" and the list's tag
    tag: str
    says_reply: bool
    ancestors: tuple[str, ...]  # the nearest first
    list_id: str  # empty: no header says that a list sent it
    archived_as: str | None  # None: no archive wrote it. Else its recipient's mailbox name, or ''
    reason: str


def read_letter(headers: Headers, pseudonyms: Pseudonyms) -> Letter:
    name, address = _sender(headers)
    author = pseudonyms.of("sender", address) if address else ""
    subject = " ".join(header_words(headers.raw("subject")).split())
    prefixes = _PREFIXES.match(subject)[0]  # type: ignore[index]
    tag, says_reply = _TAG.search(prefixes), bool(_ANSWERS.search(prefixes))
    own = _ids(headers, "message-id") or [f"{address} {headers.raw('date')} {subject}"]
    earlier = _ids(headers, "in-reply-to")[:1] + _ids(headers, "references")[::-1][:20]
    return Letter(
        id=pseudonyms.of("mail", own[0]),
        author=author,
        author_name=shown_name(name, author) if author else "",
        sent_at=headers.time(),
        subject=without_addresses(plain_title(subject[len(prefixes) :]), spelled_out=True),
        tag=_list_name(tag[1]) if tag else "",
        says_reply=says_reply,
        ancestors=tuple(pseudonyms.of("mail", it) for it in dict.fromkeys(earlier) if it != own[0]),
        list_id=_list_id(headers),
        archived_as=_archived_as(headers),
        reason="digest" if _DIGEST.search(subject) and not says_reply else _reason(headers),
    )


def _ids(headers: Headers, name: str) -> list[str]:
    return [
        it.replace(" at ", "@").replace(" ", "") for it in _BRACKETED.findall(headers.raw(name))
    ]


def _people(headers: Headers, name: str) -> list[tuple[str, str]]:
    written = _SPELLED.sub("@", headers.raw(name)[:1000])
    if old_style := re.fullmatch(r"(\S+@\S+) \((.*)\)", written):  # its name may hold anything
        found = [(old_style[2], old_style[1])]
    elif one := re.fullmatch(r'"?([^<>]*?)"? ?<([^<>\s]+)>', written):
        found = [(one[1], one[2])]
    else:
        found = getaddresses([written.replace("(", " ").replace(")", " ")])
    return [(header_words(name), address.lower()) for name, address in found if address]


def _sender(headers: Headers) -> tuple[str, str]:
    """Many lists send every mail from their own address, as "Ann via Friends"."""
    name, address = next(iter(_people(headers, "from")), ("", ""))
    if not (via := _VIA.fullmatch(name)):
        return name, address
    for header in _ORIGINAL_SENDER:
        for other_name, other in _people(headers, header):
            if other != address and (header.startswith("x-") or other_name == via[1]):
                return via[1], other
    return via[1], f"{via[1]} {address}"


def _list_id(headers: Headers) -> str:
    written = headers.raw("list-id")
    if named := _BRACKETED.search(written):
        written = named[1]
    elif not written and (posted := re.search(r"mailto:([^>?]+)", headers.raw("list-post"))):
        written = posted[1]
    return _list_name(written)


def _list_name(written: str) -> str:
    return re.sub(r"[@|]| at ", ".", written.strip().lower())[:200]


def _archived_as(headers: Headers) -> str | None:
    """Mailman's downloads drop the list's headers, and with them every sign of delivery."""
    if headers.names <= _OF_PIPERMAIL:
        return ""
    recipients = _people(headers, "to")
    if len(recipients) != 1 or any(name in headers.names for name in (*_OF_A_MAILBOX, "cc")):
        return None
    return _list_name(recipients[0][1].partition("@")[0]) or None


def _reason(headers: Headers) -> str:
    if headers.raw("x-no-archive").lower() == "yes" or headers.raw("x-archive").lower() == "no":
        return OPTED_OUT
    labels = headers.raw("x-gmail-labels").lower().split(",")
    if not {"spam", "trash", "drafts", "draft"}.isdisjoint(labels):
        return "spam, draft or deleted"
    automatic = headers.raw("auto-submitted").lower() not in ("", "no")
    return BOT if automatic or "x-autoreply" in headers.names else ""
