"""What `community.sync` offers."""

import hmac
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from filelock import FileLock, Timeout

from peerwell.errors import InputError, PeerwellError, WorkspaceError
from peerwell.forums.discourse.fields import decode
from peerwell.forums.discourse.sync import doubts, state
from peerwell.forums.discourse.sync.client import (
    Client,
    ForumError,
    NotShownError,
    forum_address,
    same_forum,
)
from peerwell.forums.discourse.sync.credentials import WEBHOOK_SECRET, read_secret
from peerwell.forums.discourse.sync.events import Receiver
from peerwell.forums.discourse.sync.identity import require_same_posts
from peerwell.forums.discourse.sync.mirror import Mirror
from peerwell.forums.discourse.sync.polling import Poll, starts_afresh
from peerwell.forums.discourse.sync.shapes import Event
from peerwell.forums.discourse.sync.state import Forum
from peerwell.records import ImportReport, Progress, no_progress
from peerwell.rights.facade import Rights
from peerwell.rights.tidying import Tidier
from peerwell.safety.moderation import Safety
from peerwell.store import forum_actions
from peerwell.store.database import Database
from peerwell.store.preferences import load_settings, save_settings
from peerwell.text.plurals import counted

_OVERDUE_SECONDS = 600


class Sync:
    def __init__(self, database: Database, safety: Safety, tidier: Tidier, rights: Rights) -> None:
        self._database, self._safety, self._tidy = database, safety, tidier.tidy
        self._erase = partial(rights.erase, in_advance=True, actor="the forum")
        self._yields = partial(forum_actions.goes_first, database)

    @property
    def address(self) -> str:
        """The forum that this workspace follows, or '' before the first sync."""
        forum = state.load_forum(self._database)
        return forum.address if forum else ""

    def run(
        self,
        progress: Progress = no_progress,
        address: str | None = None,
        *,
        full: bool = False,
        moved: bool = False,
        exclude_groups: Sequence[str] | None = None,
    ) -> ImportReport:
        """Catch up with the forum. The address and the excluded groups are saved for later runs.

        `exclude_groups` adds to those left out; an empty name first forgets the earlier ones.
        `full` reads everything again. `moved` lets the same forum have a new address.
        """
        address = self._checked(address, moved)
        try:
            lock = FileLock(self._database.folder / "sync.lock").acquire(timeout=0)
        except Timeout:
            raise WorkspaceError("Another sync is running here. Wait for it to end.") from None
        pace = load_settings(self._database).sync_requests_per_minute
        with (
            lock,
            self._safety.alerts.watching("the forum", PeerwellError),
            Client(address, progress, per_minute=pace, gives_way=self._yields) as client,
        ):
            progress("Asking the forum", 0, None)
            site = client.categories()
            require_same_posts(self._database, client, address, trusted=address == self.address)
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
        if asked := self.doubted_members():
            mirror.report.notices.append(
                f"{counted(len(asked), 'member')} may have been anonymised or deleted on the "
                "forum. An admin can erase or keep them on the Members page."
            )
        return mirror.report

    def retry(self) -> None:
        """Ask again for what a webhook announced and the forum failed to give, if it is time."""
        database = self._database
        if state.missed_threads(database) and (forum := state.load_forum(database)):
            with Client(forum.address, gives_way=self._yields) as client:
                self._fetch_missed(Mirror(database, forum), client)

    def doubted_members(self) -> list[doubts.Doubt]:
        """The members who may have been anonymised or deleted, for an admin to erase or keep."""
        return doubts.open_doubts(self._database)

    def keep(self, member: str) -> None:
        """Settle a doubt: the member is still there."""
        doubts.settle(self._database, member)

    def faults(self) -> list[str]:
        if overdue := state.count_missed(self._database, time.time() - _OVERDUE_SECONDS):
            return [
                f"New posts in {counted(overdue, 'thread')} have not been screened, since the "
                "forum fails to send them. Peerwell keeps trying. Look for them on the forum."
            ]
        return []

    def is_signed(self, body: bytes, signature: str) -> bool:
        """Whether a webhook's body bears the secret's signature. With no secret, none does."""
        secret = read_secret(WEBHOOK_SECRET)
        expected = f"sha256={hmac.new(secret, body, 'sha256').hexdigest()}"
        return bool(secret) and hmac.compare_digest(signature.encode(), expected.encode())

    def receive(self, event: str, body: bytes, sender: str = "") -> None:
        """Apply a webhook whose signature has been checked. No post rebuilds the index."""
        settings = load_settings(self._database)
        own = [address for address in (self.address, settings.forum_url) if address]
        if settings.invented or (sender and own and not any(same_forum(sender, it) for it in own)):
            raise InputError("This workspace holds another community. Check the webhook's address.")
        try:
            sent = decode(body, Event)
        except InputError:
            raise InputError("The body is not a Discourse event in JSON.") from None
        forum = state.load_forum(self._database) or Forum("", time.time())
        Receiver(Mirror(self._database, forum), self._erase).apply(event, sent)
        self._safety.screen_arrivals()

    def _fetch_missed(self, mirror: Mirror, client: Client) -> None:
        """A failure ends the round, so that a forum that is down is not flooded."""
        for thread in state.missed_threads(self._database):
            state.note_reading(self._database, thread, None)
            try:
                mirror.pull(client, thread, time.time())
            except NotShownError:
                with suppress(ForumError):  # unless it is the key that is refused
                    client.categories()
                    state.forget_missed(self._database, thread)
            except (ForumError, InputError):
                return
            self._safety.screen_arrivals()

    def _seek_proof(self, client: Client) -> None:
        for member, name, kind, checked in self.doubted_members():
            if checked:
                continue
            with suppress(ForumError):  # then the next run asks
                if kind == "renamed" and client.is_anonymised(member, name):
                    self._erase(member)
                elif kind == "deleted" and client.user(member, name):
                    doubts.settle(self._database, member)
                doubts.note_checked(self._database, member)

    def _checked(self, written: str | None, moved: bool) -> str:
        """Before any request, so that the key goes to no other forum."""
        if load_settings(self._database).invented:
            raise WorkspaceError("This workspace holds the demo. Sync into a new one.")
        saved = self.address
        if not (written := written or saved):
            raise InputError("No forum is saved yet. Run `peerwell sync URL` once.")
        address = forum_address(written)
        if saved and not (moved or same_forum(address, saved)):
            raise InputError(
                f"This workspace follows {saved}. Sync another forum into a new workspace, or "
                "add --moved if this one has a new address."
            )
        return address

    def _follow(self, address: str) -> Mirror:
        with self._database.writing():
            if load_settings(self._database).forum_url in ("", self.address):
                save_settings(self._database, {"forum_url": address})
            first = Forum(address, time.time())
            forum = state.save_forum(self._database, first, address=address)
        return Mirror(self._database, forum)
