"""A forum's database as one of the kinds of connection."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from peerwell.errors import InputError
from peerwell.forums import saved
from peerwell.forums.connection import Board, Checked, Connection, Field
from peerwell.forums.sql.boards import Boards
from peerwell.forums.sql.live import guards, state
from peerwell.forums.sql.live.account import ENCRYPTION, Account
from peerwell.forums.sql.live.client import connected
from peerwell.forums.sql.live.grant import least_grant
from peerwell.forums.sql.live.polling import Visit
from peerwell.forums.sql.program import Audience, Program
from peerwell.records import ImportReport, Progress
from peerwell.sources.exclusions import Exclusions
from peerwell.store.merging.import_choices import forget_choices, load_choices

_NAMED = "include_groups"  # the import choice by which a dump brings in a private board
_WIDER = "This account can read more than Peerwell needs. One made by the GRANT would be safer."


def database_fields(program: Program) -> tuple[Field, ...]:
    return (
        Field("host", "Database server", "Its name or number.", "127.0.0.1"),
        Field("port", "Port", default="3306"),
        Field("database", "Database name", f"As in {program.name}’s own configuration file."),
        Field("prefix", "Table prefix", default=program.prefix, required=False),
        Field("user", "Account", "The read-only one, not the forum’s own.", "peerwell"),
        Field("password", "Password", secret=True, required=False),  # the GRANT is shown first
        Field("encryption", "Encryption", default="auto", options=ENCRYPTION),
        Field(
            "authority",
            "Certificate file",
            "If a private authority signed the server’s certificate: the path of its PEM file.",
            required=False,
        ),
        Field("site", "Forum’s web address", "For links to its posts.", required=False),
    )


class ForumDatabase(Connection):
    program: ClassVar[Program]
    about = "Through a read-only account on the forum’s MySQL or MariaDB database."

    @property
    def address(self) -> str:
        host, port, name = (self.values.get(it, "").strip() for it in ("host", "port", "database"))
        return f"{host}:{port}/{name}"

    @classmethod
    def grant(cls, values: Mapping[str, str]) -> str:
        usual = {it.name: it.default for it in cls.fields}
        return least_grant(cls.program, Account.of(usual | dict(values)))

    def set_up(self) -> tuple[str, str]:
        unnamed = {"database": self.values.get("database") or "YOUR_DATABASE"}
        try:
            sql = self.grant({**self.values, **unnamed})
        except InputError:  # the check says what to mend
            sql = self.grant({"database": "YOUR_DATABASE"})
        return (
            "Ask whoever looks after the forum’s database to run this, with a password of their "
            "choice. Press Check to fill in the names that you typed. "
            "The account can change nothing, and cannot read private messages, e-mail "
            "addresses or members’ passwords.",
            sql,
        )

    def check(self) -> Checked:
        site, before = self._site(), saved.load(self.database)
        account = Account.of(self.values)
        if not account.password:
            raise InputError(
                "Next, have the text under “On your forum” run. It now names your database. Then "
                "fill in the password that was chosen, and press Check again."
            )
        with connected(self.program, account) as client:
            guards.require_content(self.database, client, full=True)
            followed = state.load_reached(self.database) is not None
            guards.require_same_forum(self.database, client, followed)
            rows = [row for table in self.program.board_tables for row in client.rows(table)]
            notes = [_WIDER] if client.sees_more() else []
        boards = Boards(self.program, self.program.boards(rows), self.options())
        listed = [
            Board(
                str(it.id),
                it.name,
                public=it.audience is Audience.PUBLIC,
                locked=it.audience is Audience.PRIVATE and bool(boards.reason_to_withhold(it.id)),
            )
            for it in boards.every.values()
            if it.holds_threads
        ]
        is_new = site and not (before and before.fields.get("site") == self.values["site"])
        return Checked(listed, notes, settings={"forum_url": site} if is_new else {})

    def catch_up(self, progress: Progress, full: bool) -> ImportReport:
        with connected(self.program, Account.of(self.values)) as client:
            screen = self.parts.safety.screen_arrivals
            return Visit(self.database, client, self.options, screen, progress).run(full)

    def forget(self) -> None:
        state.forget(self.database)

    def ticked(self, boards: Iterable[Board]) -> set[str]:
        boards, named = list(boards), Exclusions(self.options().include_groups)
        return super().ticked(boards) | {it.id for it in boards if named.cover([it.id, it.name])}

    def tick(self, boards: Sequence[Board], wanted: set[str]) -> None:
        super().tick(boards, wanted)
        unwanted = [name for it in boards if it.id not in wanted for name in (it.id, it.name)]
        named = [it for it in load_choices(self.database) if it.option == _NAMED]
        forget_choices(self.database, [it for it in named if Exclusions([it.item]).cover(unwanted)])

    def _site(self) -> str:
        site = self.values.get("site", "").strip()
        if site and "://" not in site:
            site = f"https://{site}"
        if site and not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", site):
            raise InputError("Give the forum’s web address as https://forum.example.org.")
        return site.removesuffix("/index.php").rstrip("/")
