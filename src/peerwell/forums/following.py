"""`community.sync`: the one live forum that a workspace follows, of whatever kind."""

import json
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import datetime

from filelock import FileLock, Timeout

from peerwell.errors import InputError, PeerwellError, WorkspaceError
from peerwell.forums import saved
from peerwell.forums.connection import Checked, Connection, Field, Parts
from peerwell.forums.discourse.sync.connection import Discourse
from peerwell.forums.discourse.sync.doubts import Doubt, open_doubts, settle
from peerwell.forums.feeds.connection import Feed
from peerwell.forums.phpbb.connection import PhpBB
from peerwell.forums.xenforo.connection import XenForo
from peerwell.records import ImportReport, Progress, no_progress
from peerwell.sources.limits import NAME_CHARACTERS
from peerwell.store.database import as_time
from peerwell.store.preferences import load_settings, save_settings
from peerwell.store.vault import Vault

KINDS: dict[str, type[Connection]] = {
    "discourse": Discourse,
    "xenforo": XenForo,
    "phpbb": PhpBB,
    "feed": Feed,
}

_WATCHED = "the forum"
_DRAFT = "connection draft"  # secrets that were typed, until the form is finished
_DRAFT_SECONDS = 1800
_PATIENCE_SECONDS = 10


class Sync:
    def __init__(self, parts: Parts) -> None:
        self._parts, self._database, self._vault = parts, parts.database, Vault(parts.database)

    @property
    def kind(self) -> str:
        """The connection's name in `KINDS`, or '' if there is none."""
        found = saved.load(self._database)
        return found.kind if found else ""

    @property
    def connection(self) -> Connection | None:
        kind = self.kind
        return KINDS[kind](self._parts, self._saved_values(kind)) if kind else None

    @property
    def address(self) -> str:
        """The forum that this workspace follows, or ''. It holds no credential."""
        connection = self.connection
        return connection.address if connection else ""

    @property
    def synced_at(self) -> datetime | None:
        """When a sync last reached its end."""
        found = saved.load(self._database)
        return as_time(found.synced_at) if found and found.synced_at else None

    def draft(self, kind: str, typed: Mapping[str, str]) -> Connection:
        """What was typed, with the gaps filled. A saved secret serves only its own address."""
        fields, known = _kind(kind).fields, self._saved_values(kind)
        given = {it.name: typed[it.name] for it in fields if it.name in typed}
        kept = self._kept_secrets(kind)
        fresh = {it.name: given.get(it.name) or kept.get(it.name, "") for it in fields if it.secret}
        values = {it.name: it.default for it in fields} | known | given
        values |= {name: secret or known.get(name, "") for name, secret in fresh.items()}
        if KINDS[kind](self._parts, values).address != self.address:
            values |= fresh
        return KINDS[kind](self._parts, values)

    def check(self, kind: str, values: Mapping[str, str]) -> Checked:
        """Try a connection without following it. Its secrets are kept for the next try."""
        self._require_room(_kind(kind))
        fields = {it.name: it for it in KINDS[kind].fields}
        for name, value in values.items():
            if name not in fields:
                raise InputError(f"There is no field {name!r}. They are: {', '.join(fields)}.")
            if len(value) > NAME_CHARACTERS:
                raise InputError(f"“{fields[name].label}” is over {NAME_CHARACTERS:,} characters.")
        self._keep_secrets(kind, values)
        connection = self.draft(kind, values)
        for field in fields.values():
            if field.required and not (connection.values[field.name] or is_overridden(field)):
                raise InputError(f"Fill in “{field.label}”.")
        checked = connection.check()
        self._keep_secrets(kind, checked.values)
        return replace(checked, values={**connection.values, **checked.values})

    def connect(
        self,
        kind: str,
        values: Mapping[str, str],
        boards: Iterable[str] | None = None,
        minutes: float | str | None = None,
    ) -> None:
        """Check a connection and save it, or change the saved one. `run` then reads the forum.

        `boards` are the ids to bring in. By default, those are the ones proved public.
        """
        checked = self.check(kind, values)
        connection = KINDS[kind](self._parts, checked.values)
        with self._database.writing():
            self._require_room(KINDS[kind])
            if minutes is None and not self.kind:
                minutes = connection.usual_minutes
            if minutes is not None:
                save_settings(self._database, {"sync_minutes": minutes})
            save_settings(self._database, checked.settings)
            if boards is not None:
                wanted = set(boards)
                if not (wanted or self.kind) and any(not it.locked for it in checked.boards):
                    raise InputError("Tick at least one board, or no post will be screened.")
                connection.tick(checked.boards, wanted)
            open_ = {it.name: checked.values[it.name] for it in connection.fields if not it.secret}
            saved.save(self._database, kind, open_)
            self._forget_secrets(connection)
            for name, secret in checked.values.items():
                if secret and name not in open_:
                    self._vault.put(saved.secret_name(name), secret)

    def disconnect(self) -> None:
        """Stop following, and forget the credentials. The posts stay."""
        if connection := self.connection:
            with self._alone(_PATIENCE_SECONDS), self._watching(), self._database.writing():
                connection.forget()
                self._forget_secrets(connection)
                saved.remove(self._database)
            self._database.flush_log()

    def run(
        self,
        progress: Progress = no_progress,
        address: str | None = None,
        *,
        full: bool = False,
        moved: bool = False,
        exclude_groups: Sequence[str] | None = None,
    ) -> ImportReport:
        """Catch up with the forum. An `address` is that of a Discourse, and is saved.

        `exclude_groups` adds to those left out; an empty name first forgets the earlier ones.
        `full` reads everything again. `moved` lets the same forum have a new address.
        """
        self._require_room(Discourse if address else None)
        connection = Discourse.at(self._parts, address, moved) if address else self.connection
        if connection is None:
            raise InputError(
                "No forum is saved yet. Connect one on the Connect page, or for Discourse run "
                "`peerwell sync URL` once."
            )
        with self._alone(), self._watching():
            if lost := self._lost_secrets():
                raise InputError(lost[0])
            if exclude_groups is not None:
                connection.leave_out(exclude_groups)
            try:
                report = connection.catch_up(progress, full)
            finally:
                self._parts.tidier.soon()
            saved.note_sync(self._database)
        return report

    def retry(self) -> None:
        """Between syncs, ask again for what the forum failed to give."""
        if connection := self.connection:
            connection.retry()

    def faults(self) -> list[str]:
        connection = self.connection
        return self._lost_secrets() + connection.faults() if connection else []

    def doubted_members(self) -> list[Doubt]:
        """The members who may have been anonymised or deleted, for an admin to erase or keep."""
        return open_doubts(self._database)

    def keep(self, member: str) -> None:
        """Settle a doubt: the member is still there."""
        settle(self._database, member)

    def is_signed(self, body: bytes, signature: str) -> bool:
        """Whether a Discourse webhook's body bears the secret's signature."""
        return Discourse(self._parts, self._saved_values("discourse")).is_signed(body, signature)

    def receive(self, event: str, body: bytes, sender: str = "") -> None:
        """Apply a Discourse webhook whose signature has been checked."""
        self._require_room(Discourse)
        Discourse(self._parts, self._saved_values("discourse")).receive(event, body, sender)

    def _saved_values(self, kind: str) -> dict[str, str]:
        if not (found := saved.load(self._database)) or found.kind != kind:
            return {}
        return {
            it.name: self._vault.get(saved.secret_name(it.name))
            if it.secret
            else found.fields.get(it.name, it.default)
            for it in KINDS[kind].fields
        }

    def _lost_secrets(self) -> list[str]:
        return [
            f"The forum’s “{it.label}” must be entered again on the Connect page, since no backup "
            "holds it. Until then, new posts go unscreened."
            for it in (KINDS[self.kind].fields if self.kind else ())
            if it.secret
            and self._vault.is_lost(saved.secret_name(it.name))
            and not is_overridden(it)
        ]

    def _kept_secrets(self, kind: str) -> dict[str, str]:
        """Those of a form that was abandoned must not stand in for the saved ones later."""
        until, kept = json.loads(self._vault.get(_DRAFT) or "[0, {}]")
        return dict(kept.get(kind, {})) if time.time() < until else {}

    def _keep_secrets(self, kind: str, values: Mapping[str, str]) -> None:
        names = [it.name for it in KINDS[kind].fields if it.secret and values.get(it.name)]
        if names:
            kept = self._kept_secrets(kind) | {name: values[name] for name in names}
            self._vault.put(_DRAFT, json.dumps([time.time() + _DRAFT_SECONDS, {kind: kept}]))

    def _forget_secrets(self, connection: Connection) -> None:
        for name in (_DRAFT, *(saved.secret_name(it.name) for it in connection.fields)):
            self._vault.remove(name)

    def _require_room(self, kind: type[Connection] | None) -> None:
        if load_settings(self._database).invented:
            raise WorkspaceError("This workspace holds the demo. Sync into a new one.")
        if kind and self.kind and KINDS[self.kind] is not kind:
            raise InputError(
                f"This workspace follows {self.address}. Disconnect that on the Connect page first."
            )

    def _alone(self, patience: float = 0) -> AbstractContextManager[object]:
        try:
            return FileLock(self._database.folder / "sync.lock").acquire(timeout=patience)
        except Timeout:
            raise WorkspaceError("Another sync is running here. Wait for it to end.") from None

    def _watching(self) -> AbstractContextManager[None]:
        return self._parts.safety.alerts.watching(_WATCHED, PeerwellError)


def is_overridden(field: Field) -> bool:
    """Whether the server's environment gives its value."""
    return bool(field.variable) and any(
        os.environ.get(field.variable + ending) for ending in ("", "_FILE")
    )


def _kind(name: str) -> type[Connection]:
    if name not in KINDS:
        raise InputError(f"Choose a kind of connection: {', '.join(KINDS)}.")
    return KINDS[name]
