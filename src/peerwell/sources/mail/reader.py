"""A mailing list's posts. No mail says whether its list is public, so the user has to."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from peerwell.errors import InputError
from peerwell.records import Group, Post, Record, Skipped
from peerwell.sources.addresses import pseudonyms, without_addresses
from peerwell.sources.exclusions import EXCLUDED, Exclusions
from peerwell.sources.files.archives import Export, reading
from peerwell.sources.mail.letters import Letter, read_letter
from peerwell.sources.mail.mbox import MBOX, Headers, body, raw_messages
from peerwell.sources.mail.own_words import own_words
from peerwell.sources.options import ReadOptions
from peerwell.sources.unproven import UnprovenGroups
from peerwell.text.pseudonyms import Pseudonyms

_PERSONAL = "not sent through a list"


def read_mbox(export: Export, options: ReadOptions) -> Iterator[Record]:
    """Headers are read first, so that only the bodies of the chosen lists are ever decoded."""
    keyed = pseudonyms(options)
    letters: list[Letter] = []
    for name, stream in MBOX.files(export, "Reading threads"):
        with reading(name):
            found = [read_letter(Headers(raw), keyed) for raw in raw_messages(stream)]
        _name_archive(found)
        letters += found
    yield from _choose(letters, options)
    parents = _parents(_without_repeats(letters, keyed), keyed)
    in_order = iter(letters)
    for name, stream in MBOX.files(export, "Reading posts"):
        with reading(name):
            for raw, letter in zip(raw_messages(stream), in_order, strict=False):
                if not letter.reason:
                    yield _post(letter, raw, parents[letter.id])
                else:  # a post that came through a chosen list may have a private copy too
                    withdrawn = letter.list_id and letter.id not in parents
                    yield Skipped(letter.reason, letter.id if withdrawn else "")


def _name_archive(letters: list[Letter]) -> None:
    """Give its list to each mail of a file that is wholly one of Mailman's downloads."""
    recipients = {letter.archived_as for letter in letters}
    if len(recipients) != 1 or None in recipients:
        return
    name = recipients.pop()
    if not name:
        tag, count = Counter(letter.tag for letter in letters).most_common(1)[0]
        name = tag if tag and 2 * count > len(letters) else "archive"
    elif len({letter.author for letter in letters}) == 1:  # somebody's sent mail
        return
    for letter in letters:
        letter.list_id = letter.list_id or name


def _choose(letters: list[Letter], options: ReadOptions) -> Iterator[Record]:
    """Give each mail its reason to stay out."""
    names = {it.list_id: it.list_id.partition(".")[0] for it in letters if it.list_id}
    if not names:
        raise InputError(
            "none of its mail came through a mailing list, and Peerwell never reads personal "
            "mail; give the list's own archive"
        )
    # Somebody's own mailbox holds whatever lists they are on, so there "all" vouches for none.
    personal = any(not letter.list_id for letter in letters)
    unproven = UnprovenGroups(
        "list", names, replace(options, all_groups=False) if personal else options
    )
    excluded = Exclusions(options.exclude_groups)
    for letter in letters:
        if not letter.list_id:
            letter.reason = _PERSONAL
        elif excluded.cover([letter.list_id, names[letter.list_id]]):
            letter.reason = EXCLUDED
        else:
            undated = "" if letter.sent_at else "no date"
            letter.reason = letter.reason or undated or unproven.reason(letter.list_id)
    yield from excluded.missing()
    admitted = {letter.list_id for letter in letters if not letter.reason}
    yield from unproven.report(bool(admitted), offer_all=not personal)
    yield from (Group(id_, names[id_]) for id_ in sorted(admitted))


def _without_repeats(letters: list[Letter], keyed: Pseudonyms) -> dict[str, Letter]:
    """The mail that comes in, by id and oldest first. Some programs use one id again and again."""
    kept: dict[str, Letter] = {}
    for letter in sorted((it for it in letters if not it.reason), key=lambda it: it.sent_at or 0):
        if (first := kept.get(letter.id)) and first.sent_at != letter.sent_at:
            letter.id = keyed.of("mail", letter.id, str(letter.sent_at))
        if kept.setdefault(letter.id, letter) is not letter:
            letter.reason = "repeated"
    return kept


def _parents(letters: dict[str, Letter], keyed: Pseudonyms) -> dict[str, str]:
    parents: dict[str, str] = {}
    openers: dict[tuple[str, str], str] = {}  # the latest of each list and subject
    for letter in letters.values():
        subject = letter.list_id, _gist(letter)
        known = next((letters[id_] for id_ in letter.ancestors if id_ in letters), None)
        if known:
            # People press Reply to get the list's address, then type a subject of their own.
            continues = letter.says_reply or _gist(known)[:30] in subject[1] or not subject[1]
            parent = known.id if continues else ""
        elif letter.says_reply and subject in openers:
            parent = openers[subject]
        elif letter.ancestors:  # an earlier import may hold it
            parent = letter.ancestors[0]
        else:
            parent = keyed.of("subject", *subject) if letter.says_reply else ""
        parents[letter.id] = parent
        if not parent:
            openers[subject] = letter.id
    return parents


def _gist(letter: Letter) -> str:
    return "".join(letter.subject.casefold().split())


def _post(letter: Letter, raw: bytes, parent: str) -> Post:
    assert letter.sent_at
    return Post(
        id=letter.id,
        author=letter.author,
        author_name=letter.author_name,
        created_at=letter.sent_at,
        parent_id=parent,
        thread_id="" if parent else letter.id,
        groups=(letter.list_id,),
        channel="reply" if parent else "thread",
        title="" if parent else letter.subject,
        text=without_addresses(own_words(*body(raw)), spelled_out=letter.archived_as is not None),
    )
