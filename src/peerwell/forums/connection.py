"""What each way of following a live forum must offer. `following.KINDS` lists them."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from peerwell.errors import InputError, PeerwellError
from peerwell.records import ImportReport, Progress, Remembered
from peerwell.rights.facade import Rights
from peerwell.rights.tidying import Tidier
from peerwell.safety.moderation import Safety
from peerwell.sources.exclusions import Exclusions
from peerwell.sources.options import ReadOptions
from peerwell.store.database import Database
from peerwell.store.merging.import_choices import Choice, forget_choices, load_choices, save_choices

LEFT_OUT, LET_IN = "exclude_groups", "public_groups"  # among the import choices


class ConnectionFailedError(PeerwellError):
    """The forum gave no usable answer. The message never repeats a credential."""


class Parts(NamedTuple):
    """What a connection may use of the workspace."""

    database: Database
    safety: Safety
    tidier: Tidier
    rights: Rights


@dataclass(frozen=True)
class Field:
    """One thing to ask for."""

    name: str
    label: str
    hint: str = ""
    default: str = ""
    required: bool = True
    secret: bool = False  # kept in the vault, and never shown again
    harmless: Callable[[str], bool] | None = None  # whether this value of a secret may be shown
    variable: str = ""  # an environment variable that overrides it
    options: Mapping[str, str] = field(default_factory=dict)  # values and labels, to pick one

    def shown(self, value: str) -> str:
        return value if not self.secret or (self.harmless and self.harmless(value)) else ""


@dataclass(frozen=True)
class Board:
    id: str
    name: str
    public: bool  # the forum proves that a visitor can read it
    posts: int | None = None
    locked: bool = False  # a tick cannot bring it in


@dataclass(frozen=True)
class Checked:
    """What a check found. `values` corrects what was typed."""

    boards: Sequence[Board] = ()
    notes: Sequence[str] = ()
    values: Mapping[str, str] = field(default_factory=dict, repr=False)
    settings: Mapping[str, str] = field(default_factory=dict)  # saved with the connection


class Connection(ABC):
    """Made afresh for each use, from the `values` of its fields. Making one asks nothing."""

    title: ClassVar[str]
    about: ClassVar[str]  # a sentence, for someone who is choosing
    fields: ClassVar[tuple[Field, ...]]
    usual_minutes: ClassVar[float] = 0.5
    light: ClassVar[bool] = True  # a routine sync is so brief that it is not listed as a job
    cannot: ClassVar[Mapping[str, str]] = {}  # sentences for staff, by what it cannot follow

    def __init__(self, parts: Parts, values: Mapping[str, str]) -> None:
        self.parts, self.database, self.values = parts, parts.database, values
        self.report = ImportReport()

    @property
    @abstractmethod
    def address(self) -> str:
        """Where the credentials go, in a form that anyone may see. It never raises."""

    def set_up(self) -> tuple[str, str]:
        """What to do on the forum first: sentences, and any text to copy. Values may be empty."""
        return "", ""

    @abstractmethod
    def check(self) -> Checked:
        """Try the values and store nothing. Raises a PeerwellError that says what to mend."""

    @abstractmethod
    def catch_up(self, progress: Progress, full: bool) -> ImportReport:
        """Store what is new, in steps that outlast a kill. `full` reads everything again."""

    def retry(self) -> None:  # noqa: B027
        """The server calls this every few seconds between syncs."""

    def faults(self) -> list[str]:
        """Sentences for staff. Every page asks, so this must not ask the forum."""
        return []

    def forget(self) -> None:  # noqa: B027
        """On disconnecting, drop whatever is kept beside the position."""

    def options(self) -> ReadOptions:
        """The boards that the user chose. Imports and connections share these choices."""
        choices = load_choices(self.database)
        return ReadOptions.named(
            {
                option: tuple(Remembered(it.item) for it in choices if it.option == option)
                for option in (LEFT_OUT, LET_IN, "include_groups", "restricted_groups")
            }
        )

    def ticked(self, boards: Iterable[Board]) -> set[str]:
        """The ids of those that come in, as things stand."""
        options = self.options()
        out, let_in = Exclusions(options.exclude_groups), Exclusions(options.public_groups)
        return {
            it.id
            for it in boards
            if (it.public or let_in.cover([it.id, it.name]))
            and not (it.locked or out.cover([it.id, it.name]))
        }

    def tick(self, boards: Sequence[Board], wanted: set[str]) -> None:
        """No tick is saved for a public board, so that its posts leave if it closes."""
        names = {name for it in boards for name in (it.id, it.name)}
        earlier = [it for it in load_choices(self.database) if it.option in (LEFT_OUT, LET_IN)]
        forget_choices(self.database, [it for it in earlier if Exclusions([it.item]).cover(names)])
        unusual = [it for it in boards if it.public != (it.id in wanted) and not it.locked]
        choices = [Choice(LEFT_OUT if it.public else LET_IN, it.id, True) for it in unusual]
        save_choices(self.database, choices)

    def leave_out(self, groups: Sequence[str]) -> None:
        """For `--exclude-group`. No name, or an empty one, first forgets the earlier ones."""
        boards, named = self.check().boards, Exclusions(filter(None, groups))
        found = [Choice(LEFT_OUT, it.id, True) for it in boards if named.cover([it.id, it.name])]
        try:
            named.require_all_met()
        except InputError as error:
            raise InputError(f"Cannot sync with the forum: {error}.") from None
        with self.database.writing():
            if not groups or "" in groups:
                earlier = [it for it in load_choices(self.database) if it.option == LEFT_OUT]
                forget_choices(self.database, earlier)
            save_choices(self.database, found)


def add_up(total: ImportReport, more: ImportReport) -> None:
    total.added += more.added
    total.updated += more.updated
    total.unchanged += more.unchanged
    total.removed += more.removed
    total.skipped = dict(Counter(total.skipped) + Counter(more.skipped))
