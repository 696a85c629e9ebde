"""Follows a Discourse forum through its API and its webhooks."""

import hmac
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Self

from peerwell.errors import InputError
from peerwell.forums import saved
from peerwell.forums.connection import Board, Checked, Connection, Field, Parts
from peerwell.forums.discourse.fields import decode
from peerwell.forums.discourse.sync import doubts, state
from peerwell.forums.discourse.sync.client import (
    Client,
    ForumError,
    NotShownError,
    forum_address,
    same_forum,
)
from peerwell.forums.discourse.sync.credentials import (
    KEY,
    USER,
    WEBHOOK_SECRET,
    key_headers,
    read_secret,
    saved_key,
)
from peerwell.forums.discourse.sync.events import Receiver
from peerwell.forums.discourse.sync.identity import require_same_posts
from peerwell.forums.discourse.sync.mirror import Mirror
from peerwell.forums.discourse.sync.polling import Poll, starts_afresh
from peerwell.forums.discourse.sync.shapes import Event
from peerwell.forums.discourse.sync.state import Forum
from peerwell.records import ImportReport, Progress, no_progress
from peerwell.sources.exclusions import EXCLUDED
from peerwell.store import forum_actions
from peerwell.store.database import Database
from peerwell.store.preferences import load_settings, save_settings
from peerwell.text.plurals import counted

_OVERDUE_SECONDS = 600


class Discourse(Connection):
    title = "Discourse"
    about = "Through its API, with a read-only key. A webhook brings each new post at once."
    fields = (
        Field("address", "Forum address", "Such as https://forum.example.org."),
        Field(
            "key", "API key", "A forum that anyone can read works without one, but more slowly.",
            required=False, secret=True, variable=KEY,
        ),
        Field("user", "The key’s user", default="system", required=False, variable=USER),
        Field(
            "webhook_secret", "Webhook secret", "Optional. The one that you gave the webhook.",
            required=False, secret=True, variable=WEBHOOK_SECRET,
        ),
    )  # fmt: skip
    usual_minutes = 5
    light = False

    def __init__(self, parts: Parts, values: Mapping[str, str]) -> None:
        super().__init__(parts, values)
        self._safety, self._tidy = parts.safety, parts.tidier.tidy
        self._erase = partial(parts.rights.erase, in_advance=True, actor="the forum")
        self._excluded: Sequence[str] | None = None

    @classmethod
    def at(cls, parts: Parts, written: str, moved: bool) -> Self:
        """For an address that was given to a command, with the saved key."""
        address = _checked(parts.database, written, moved)
        return cls(parts, {**saved_key(parts.database), "address": address})

    @property
    def address(self) -> str:
        with suppress(InputError):
            return forum_address(self.values.get("address", ""))
        return ""

    def set_up(self) -> tuple[str, str]:
        site = load_settings(self.database).site_url.rstrip("/") or "https://THIS-SITE"
        return (
            "In Discourse, open Admin, then API keys, and add a key for the user “system” with "
            "the scope Read-only. To hear of new posts at once, also add a webhook for topic, "
            "post, user and category events, with a long secret and this address:",
            f"{site}/webhooks/discourse",
        )

    def check(self) -> Checked:
        """The environment's key is not the typist's to send to a new address."""
        address = _checked(self.database, self.values["address"], moved=not read_secret(KEY))
        with self._client(address) as client:
            categories = {it.id: it for it in client.categories()}
            require_same_posts(self.database, client, address, address == _followed(self.database))
        mirror = Mirror(self.database, Forum(address, time.time()))
        mirror.categories = categories
        boards = []
        for id_, category in categories.items():
            public = mirror.category_reason(id_) in ("", EXCLUDED)
            boards.append(Board(str(id_), category.name, public, locked=not public))
        return Checked(boards, values={"address": address})

    def leave_out(self, groups: Sequence[str]) -> None:
        """They are saved once `catch_up` has the forum's categories."""
        self._excluded = groups

    def catch_up(self, progress: Progress, full: bool) -> ImportReport:
        address, exclude_groups = self.address, self._excluded
        pace = load_settings(self.database).sync_requests_per_minute
        with self._client(address, progress, pace) as client:
            progress("Asking the forum", 0, None)
            site = client.categories()
            require_same_posts(self.database, client, address, address == _followed(self.database))
            mirror = self._follow(address)
            poll = Poll(mirror, client, progress, full)
            try:
                poll.update_categories(site, exclude_groups)
                poll.drop_closed_categories()
                emptied = starts_afresh(exclude_groups)
                poll.read_lists(not emptied and mirror.forum.history_until is None)
                threads = poll.threads()
                for done, thread in enumerate(threads):
                    progress("Reading threads", done, len(threads))
                    self._fetch_missed(mirror, client)  # a first run can take hours
                    poll.read_thread(thread)
                    self._safety.screen_arrivals()
                poll.read_profiles(between=lambda: self._fetch_missed(mirror, client))
                self._seek_proof(client)
            except ForumError:
                self._tidy(progress)
                raise
            self._tidy(progress)
        if asked := doubts.open_doubts(self.database):
            mirror.report.notices.append(
                f"{counted(len(asked), 'member')} may have been anonymised or deleted on the "
                "forum. An admin can erase or keep them on the Members page."
            )
        return mirror.report

    def retry(self) -> None:
        """Ask again for what a webhook announced and the forum failed to give, if it is time."""
        database = self.database
        if state.missed_threads(database) and (forum := state.load_forum(database)):
            with self._client(forum.address) as client:
                self._fetch_missed(Mirror(database, forum), client)

    def forget(self) -> None:
        state.forget_forum(self.database)

    def faults(self) -> list[str]:
        if overdue := state.count_missed(self.database, time.time() - _OVERDUE_SECONDS):
            return [
                f"New posts in {counted(overdue, 'thread')} have not been screened, since the "
                "forum fails to send them. Peerwell keeps trying. Look for them on the forum."
            ]
        return []

    def is_signed(self, body: bytes, signature: str) -> bool:
        """Whether a webhook's body bears the secret's signature. With no secret, none does."""
        secret = read_secret(WEBHOOK_SECRET) or self.values.get("webhook_secret", "").encode()
        expected = f"sha256={hmac.new(secret, body, 'sha256').hexdigest()}"
        return bool(secret) and hmac.compare_digest(signature.encode(), expected.encode())

    def receive(self, event: str, body: bytes, sender: str = "") -> None:
        """Apply a webhook whose signature has been checked. No post rebuilds the index."""
        settings = load_settings(self.database)
        own = [address for address in (self.address, settings.forum_url) if address]
        if sender and own and not any(same_forum(sender, it) for it in own):
            raise InputError("This workspace holds another community. Check the webhook's address.")
        try:
            sent = decode(body, Event)
        except InputError:
            raise InputError("The body is not a Discourse event in JSON.") from None
        forum = state.load_forum(self.database) or Forum("", time.time())
        Receiver(Mirror(self.database, forum), self._erase).apply(event, sent)
        self._safety.screen_arrivals()

    def _fetch_missed(self, mirror: Mirror, client: Client) -> None:
        """A failure ends the round, so that a forum that is down is not flooded."""
        for thread in state.missed_threads(self.database):
            state.note_reading(self.database, thread, None)
            try:
                mirror.pull(client, thread, time.time())
            except NotShownError:
                with suppress(ForumError):  # unless it is the key that is refused
                    client.categories()
                    state.forget_missed(self.database, thread)
            except (ForumError, InputError):
                return
            self._safety.screen_arrivals()

    def _seek_proof(self, client: Client) -> None:
        for member, name, kind, checked in doubts.open_doubts(self.database):
            if checked:
                continue
            with suppress(ForumError):  # then the next run asks
                if kind == "renamed" and client.is_anonymised(member, name):
                    self._erase(member)
                elif kind == "deleted" and client.user(member, name):
                    doubts.settle(self.database, member)
                doubts.note_checked(self.database, member)

    def _client(self, address: str, progress: Progress = no_progress, pace: int = 0) -> Client:
        yields = partial(forum_actions.goes_first, self.database)
        key = key_headers(self.values)
        return Client(address, progress, per_minute=pace, gives_way=yields, key=key)

    def _follow(self, address: str) -> Mirror:
        with self.database.writing():
            if load_settings(self.database).forum_url in ("", _followed(self.database)):
                save_settings(self.database, {"forum_url": address})
            saved.save(self.database, "discourse", {"address": address})
            first = Forum(address, time.time())
            forum = state.save_forum(self.database, first, address=address)
        return Mirror(self.database, forum)


def _followed(database: Database) -> str:
    forum = state.load_forum(database)
    return forum.address if forum else ""


def _checked(database: Database, written: str, moved: bool) -> str:
    """Before any request, so that the key goes to no other forum."""
    address, found = forum_address(written), saved.load(database)
    if found and not (moved or same_forum(address, found.fields["address"])):
        raise InputError(
            f"This workspace follows {found.fields['address']}. Sync another forum into a new "
            "workspace. If this one has a new address, disconnect it first (--moved keeps it)."
        )
    return address
