"""Making projects, taking answers, and giving out the labels."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import polars as pl

from peerwell.errors import InputError
from peerwell.frames import Frame
from peerwell.labelling.labellers import Labellers
from peerwell.labelling.pools import MOST_ITEMS, draw, only, open_pool, scored
from peerwell.labelling.queries import Candidate, StoredProject, add_project, project_names
from peerwell.labelling.resolution import RESOLUTIONS, answers_wanted, check_resolution, resolve
from peerwell.labelling.schemes import MENTIONS, Scheme, load_scheme
from peerwell.labelling.tables import read_answers
from peerwell.labelling.turns import OwnAnswer, Turn, marked_pieces
from peerwell.records import ImportReport
from peerwell.sources.files.archives import source_of
from peerwell.sources.options import ReadOptions
from peerwell.stats.agreement import Agreement, agreements
from peerwell.stats.sampling import GIVEN, STRATIFIED, UNCERTAINTY
from peerwell.store.database import Database

USUAL_SIZE = 500
_LONGEST_NAME = 80
_LABELLED = {
    "item": pl.String,
    "text": pl.String,
    "issue": pl.String,
    "probability": pl.Float64,
    "drawn": pl.String,
    "positive": pl.Boolean,
    "option": pl.String,
    "source": pl.String,
}


class Sample(msgspec.Struct, frozen=True):
    """How some of a project's items were drawn."""

    source: str
    method: str
    size: int
    seed: int
    candidates: int


class Status(NamedTuple):
    name: str
    items: int
    finished: int
    conflicts: int  # that wait for a third answer
    samples: list[Sample]
    labellers: dict[str, int]  # answers by each
    sets: dict[str, dict[str, int]]  # the items and positive items of each resolution
    agreement: list[Agreement]

    @property
    def of_posts(self) -> bool:
        """Whether it was drawn from the workspace's posts alone."""
        return all(sample.source == "posts" for sample in self.samples)


class Labelling:
    def __init__(self, database: Database) -> None:
        self._database = database

    def projects(self) -> list[str]:
        return project_names(self._database)

    def scheme(self, project: str) -> Scheme:
        return self._open(project)[1]

    def create(
        self,
        project: str,
        source: str | Path | Frame | Sequence[Candidate] | None = None,
        scheme: str | Path | Scheme | None = None,
        *,
        sample: str | None = None,
        size: int | None = None,
        seed: int | None = None,
        extend: bool = False,
        issues: Sequence[str] = (),
        **options: Any,
    ) -> ImportReport:
        """Draw items from a scan's folder, a table, a list, or else the workspace's posts.

        A table or list is taken whole unless `sample` or `size` is given. `extend` adds to a
        project that exists. `seed` is by default the number of earlier draws, so that each differs.
        `issues` keeps to those. `options` are those of `sources.ReadOptions`.
        """
        _check_request(project, sample, size, seed)
        asked = load_scheme(scheme) if isinstance(scheme, str | Path) else scheme
        stored, chosen = self._open(project) if extend else (None, asked or MENTIONS)
        if asked and asked != chosen:
            raise InputError(f"{project} has another scheme. Leave the scheme out to extend it.")
        reading = ReadOptions.named(options)
        pool = open_pool(self._database, source, chosen == MENTIONS, sample == UNCERTAINTY, reading)
        if issues:
            pool = only(pool, [issues] if isinstance(issues, str) else issues)
        whole = pool.source in ("table", "list") and size is None
        method = sample or (GIVEN if whole else STRATIFIED)
        if method == GIVEN and pool.at_random:  # so that its labels can correct a rate
            method, size = STRATIFIED, len(pool.frame)
        held = stored.held() if stored else {}
        passed_over = held
        if stored and method == STRATIFIED:
            # Passing over any but earlier random items would skew it. A seed repeats its draw.
            passed_over = stored.held(STRATIFIED) if seed is None else {}
        if seed is None:
            seed = len(msgspec.json.decode(stored.samples)) if stored else 0
        drawn = draw(pool, method, size or USUAL_SIZE, seed, set(passed_over))
        if chosen == MENTIONS:
            drawn = scored(drawn)
        record = Sample(pool.source, method, len(drawn), seed, len(pool.frame))
        with self._database.writing():
            if not extend:
                add_project(self._database, project, msgspec.json.encode(chosen).decode())
            added = self._open(project)[0].add(drawn, method, msgspec.json.encode(record).decode())
            if len(held) + added > MOST_ITEMS:
                raise InputError(f"A project holds up to {MOST_ITEMS:,} items. Start another.")
        report = _report(added, 0, len(drawn) - added, 0, {"no text, or not public": pool.left_out})
        if size and len(drawn) < size:
            report.notices.append(f"There were only {len(drawn):,} items to draw, not {size:,}.")
        return report

    def remove(self, project: str) -> None:
        """Delete a project with its items and answers."""
        self._open(project)[0].remove()

    def turn(self, project: str, labeller: str) -> Turn:
        """An item that this labeller has undone, or else the first new one that wants an answer."""
        stored, scheme = self._open(project)
        answers = stored.answers()
        labeller = Labellers(answers.values()).named(labeller)
        own = stored.given_by(labeller)
        answered = len(_options(own))
        progress = answered, len(own) - answered, next(iter(own), None)
        new = (
            id_
            for id_, given in answers.items()
            if labeller not in given and answers_wanted(scheme, _options(given))
        )
        for id_ in chain(reversed(stored.given_by(labeller, undone=True)), new):
            for item in stored.items([id_]):
                return Turn(scheme, item.id, item.issue, marked_pieces(item), *progress)
        return Turn(scheme, None, "", [], *progress)

    def own_answers(
        self, project: str, labeller: str, start: int = 0, k: int = 50
    ) -> list[OwnAnswer]:
        """A labeller's answers, the newest first. `undo` reopens any of them."""
        stored, _ = self._open(project)
        own = stored.given_by(_spelled(stored, labeller))
        page = dict([(id_, option) for id_, option in own.items() if option][start : start + k])
        items = {item.id: item for item in stored.items(page)}
        return [
            OwnAnswer(id_, items[id_].text, items[id_].issue, option)
            for id_, option in page.items()
            if id_ in items
        ]

    def answer(self, project: str, labeller: str, item: str, option: str | None) -> None:
        """An option's name or key, or None to skip. An item that has gone is passed over."""
        stored, scheme = self._open(project)
        chosen = None if option is None else scheme.option(option).name
        with self._database.writing():
            stored.record({(item, _spelled(stored, labeller)): chosen})

    def undo(self, project: str, labeller: str, item: str) -> None:
        """Make an item this labeller's next turn again."""
        stored, _ = self._open(project)
        stored.undo(item, _spelled(stored, labeller))

    def restore_skipped(self, project: str, labeller: str) -> None:
        stored, _ = self._open(project)
        answers, labeller = stored.answers().items(), _spelled(stored, labeller)
        stored.withdraw(
            (id_, labeller) for id_, given in answers if given.get(labeller, "") is None
        )

    def status(self, project: str) -> Status:
        stored, scheme = self._open(project)
        answered = [
            {labeller: option for labeller, option in given.items() if option}
            for given in stored.answers().values()
        ]
        options = [list(given.values()) for given in answered]
        waiting = [len(given) for given in options if answers_wanted(scheme, given)]
        sets = {}
        for name in RESOLUTIONS:
            verdicts = [found for given in options if (found := resolve(scheme, given, name))]
            sets[name] = {"items": len(verdicts), "positive": sum(v.positive for v in verdicts)}
        return Status(
            name=project,
            items=len(options),
            finished=len(options) - len(waiting),
            conflicts=waiting.count(2),
            samples=msgspec.json.decode(stored.samples, type=list[Sample]),
            labellers=dict(Counter(name for given in answered for name in given).most_common()),
            sets=sets,
            agreement=agreements(answered, scheme.classes),
        )

    def labelled(self, project: str, resolution: str = "tie-break") -> pl.DataFrame:
        """One row for each item of a set. Only rows drawn "stratified" may estimate a rate.

        `source` is the id that it had among the posts, or in the scan or table, if it had one.
        """
        check_resolution(resolution)
        stored, scheme = self._open(project)
        verdicts = {
            id_: verdict
            for id_, given in stored.answers().items()
            if (verdict := resolve(scheme, _options(given), resolution))
        }
        rows = [
            (id_, text, issue or None, probability, drawn, *verdicts[id_], source or None)
            for id_, source, text, issue, probability, drawn in stored.items(verdicts)
        ]
        return pl.DataFrame(rows, _LABELLED, orient="row")

    def mentions_in_posts(self) -> list[pl.DataFrame]:
        """`labelled` for each mentions project that was drawn from the workspace's posts alone."""
        return [self.labelled(name) for name in self._of_posts()]

    def conflicts_in_posts(self) -> int:
        """How many items of those projects wait for a third answer."""
        return sum(self.status(name).conflicts for name in self._of_posts())

    def _of_posts(self) -> list[str]:
        return [
            name
            for name in self.projects()
            if self.scheme(name) == MENTIONS and self.status(name).of_posts
        ]

    def unfinished(self, project: str) -> pl.DataFrame:
        """For a crowd platform: item, text, issue, and how many more answers are `wanted`."""
        stored, scheme = self._open(project)
        wanted = {
            id_: count
            for id_, given in stored.answers().items()
            if (count := answers_wanted(scheme, _options(given)))
        }
        rows = [(item.id, item.text, item.issue, wanted[item.id]) for item in stored.items(wanted)]
        return pl.DataFrame(rows, ["item", "text", "issue", "wanted"], orient="row")

    def exported(self, project: str, resolution: str | None = None) -> pl.DataFrame:
        """As a file holds them: a set with `label` as 0 or 1, or else the `unfinished` items."""
        if resolution is None:
            return self.unfinished(project)
        return self.labelled(project, resolution).rename({"positive": "label"}).cast({"label": int})

    def import_answers(
        self, project: str, table: str | Path | Frame, **options: Any
    ) -> ImportReport:
        """Take all of a table's answers, or none. Reading it again changes nothing."""
        stored, scheme = self._open(project)
        rows, blank = read_answers(
            source_of(table),
            lambda answer: scheme.option(answer).name,
            ReadOptions.named(options),
        )
        with self._database.writing():
            before = stored.answers()
            named = Labellers(before.values()).named
            known = [
                row._replace(labeller=named(row.labeller)) for row in rows if row.item in before
            ]
            if not known:
                raise InputError(
                    f"{table} has no answer to an item of {project}. Check the project's name, "
                    "and that the item column is the one that the export wrote."
                )
            kept = {(row.item, row.labeller): row.option for row in known if not row.rejected}
            rejected = {(row.item, row.labeller) for row in known} - set(kept)
            stored.withdraw(rejected)
            stored.record(kept)
        added = sum(not before[item].get(labeller) for item, labeller in kept)
        same = sum(before[item].get(who) == option for (item, who), option in kept.items())
        removed = sum(labeller in before[item] for item, labeller in rejected)
        skipped = {
            "no answer": blank,
            "not an item of this project, or since deleted": len(rows) - len(known),
            "rejected": len(rejected) - removed,
            "repeated": len(known) - len(kept) - len(rejected),
        }
        return _report(added, len(kept) - added - same, same, removed, skipped)

    def _open(self, project: str) -> tuple[StoredProject, Scheme]:
        stored = StoredProject(self._database, project)
        return stored, msgspec.json.decode(stored.scheme, type=Scheme)


def _check_request(project: str, sample: str | None, size: int | None, seed: int | None) -> None:
    if not (0 < len(project) <= _LONGEST_NAME and project.isprintable() and project.strip()):
        raise InputError(f"Give the project a name of 1 to {_LONGEST_NAME} printable characters.")
    if sample not in (None, STRATIFIED, UNCERTAINTY):
        raise InputError(f"A sample is {STRATIFIED} or {UNCERTAINTY}, not {sample!r}.")
    if size is not None and not 1 <= size <= MOST_ITEMS:
        raise InputError(f"The size must be from 1 to {MOST_ITEMS:,}, not {size}.")
    if seed is not None and not 0 <= seed < 2**32:
        raise InputError(f"The seed must be from 0 to {2**32 - 1:,}, not {seed}.")


def _spelled(stored: StoredProject, labeller: str) -> str:
    return Labellers(stored.answers().values()).named(labeller)


def _options(given: dict[str, str | None]) -> list[str]:
    return [option for option in given.values() if option]


def _report(
    added: int, updated: int, unchanged: int, removed: int, skipped: dict[str, int]
) -> ImportReport:
    counted = {reason: count for reason, count in skipped.items() if count}
    return ImportReport(
        added=added, updated=updated, unchanged=unchanged, removed=removed, skipped=counted
    )
