"""A whole report: its tables and figures on one page, or saved in one folder."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, TypeVar

from peerwell.errors import InputError, NotFoundError
from peerwell.exhibits.figures import Figure
from peerwell.exhibits.manifests import MANIFEST, Manifest, digest
from peerwell.exhibits.markup import to_html
from peerwell.exhibits.saving import write
from peerwell.exhibits.tables import Table
from peerwell.files import Location

T = TypeVar("T")

_STYLE = (
    "body{font-family:system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 1rem}"
    "table{border-collapse:collapse}th,td{padding:.2rem .6rem;border-bottom:1px solid #ddd}"
)


class Exhibited:
    """What a report mixes in. It has only to define `exhibits`."""

    __slots__ = ()

    def exhibits(self) -> "Exhibits":
        raise NotImplementedError

    def table(self, name: str) -> Table:
        return _named("table", name, self.exhibits().tables)

    def figure(self, name: str) -> Figure:
        return _named("figure", name, self.exhibits().figures)

    def save(self, folder: Location) -> Path:
        """Tables as CSV and LaTeX, figures as SVG and PDF, report.html and manifest.json.

        It replaces an earlier save of the same kind of report, and refuses that of another.
        """
        folder, whole = Path(folder).expanduser(), self.exhibits()
        files = whole.files()  # first, so that a failure leaves the folder as it was
        stale = _saved_before(folder, whole.record().call) - set(files)
        for name, content in files.items():
            write(folder / name, content)
        for name in stale:
            (folder / name).unlink(missing_ok=True)
        return folder

    def _repr_html_(self) -> str:
        return self.exhibits().to_html()

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """A notebook also stores a plain form, which must not be a repr with its small counts."""
        whole = self.exhibits()
        plain = "\n".join([whole.title, *whole.notes, *map(repr, whole.tables.values())])
        return {"text/html": whole.to_html(), "text/plain": plain}


class Recorded(Exhibited):
    """For a dataclass that is also printed as JSON, of which its manifest is no part."""

    manifest: Manifest | None = None

    def recorded(self, manifest: Manifest) -> Self:
        object.__setattr__(self, "manifest", manifest)
        return self


@dataclass(frozen=True, eq=False, repr=False)
class Exhibits(Exhibited):
    """The parts of a report, by names that their files take. A figure precedes its namesake."""

    title: str
    tables: Mapping[str, Table] = field(default_factory=dict)
    figures: Mapping[str, Figure] = field(default_factory=dict)
    notes: Sequence[str] = ()
    manifest: Manifest | None = None

    def exhibits(self) -> "Exhibits":
        return self

    def record(self) -> Manifest:
        """The manifest, with each table's digest and each figure's title."""
        results = {f"table {name}": digest(_rounded(t)) for name, t in self.tables.items()}
        results |= {f"figure {name}": f.title for name, f in self.figures.items()}
        return replace(self.manifest or Manifest.of(self.title), results=results)

    def to_html(self) -> str:
        parts = [f"<h3>{to_html(self.title)}</h3>", *(f"<p>{to_html(n)}</p>" for n in self.notes)]
        for name in {**self.tables, **self.figures}:
            shown = self.figures.get(name), self.tables.get(name)
            parts += [part._repr_html_() for part in shown if part is not None]
        return f'<div class="peerwell tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def files(self) -> dict[str, str | bytes]:
        files: dict[str, str | bytes] = {}
        for name, table in self.tables.items():
            files |= {f"{_stem(name)}.csv": table.to_csv(), f"{_stem(name)}.tex": table.to_latex()}
        for name, figure in self.figures.items():
            files |= {f"{_stem(name)}.svg": figure.to_svg(), f"{_stem(name)}.pdf": figure.to_pdf()}
        if len(files) < 2 * (len(self.tables) + len(self.figures)):
            raise InputError("Two tables or figures would be saved under one name. Rename one.")
        head = f'<meta charset="utf-8"><title>{html.escape(self.title)}</title>'
        page = f'<!doctype html><html lang="en">{head}<style>{_STYLE}</style>{self.to_html()}'
        return files | {"report.html": page, MANIFEST: self.record().to_json()}

    def __repr__(self) -> str:
        return f"<{self.title}: tables {list(self.tables)}, figures {list(self.figures)}>"


def _named(kind: str, name: str, parts: Mapping[str, T]) -> T:
    if name not in parts:
        raise NotFoundError(
            f"There is no {kind} {name!r}. There are: {', '.join(parts) or 'none'}."
        )
    return parts[name]


def _stem(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name).strip("-")[:100] or "untitled"


def _rounded(table: Table) -> str:
    """Sums differ in their last digits between machines, which is no change in a result."""
    import polars.selectors as cs

    return replace(table, frame=table.frame.with_columns(cs.float().round_sig_figs(6))).to_csv()


def _saved_before(folder: Path, call: str) -> set[str]:
    if not (folder / MANIFEST).exists():
        return set()
    try:
        before = Manifest.read(folder)
    except InputError:
        before = None
    if before is None or before.call != call:
        raise InputError(f"{folder} holds the manifest of something else. Save in another folder.")
    endings = {"table": ("csv", "tex"), "figure": ("svg", "pdf")}
    parts = (result.partition(" ") for result in before.results)
    return {f"{_stem(name)}.{end}" for kind, _, name in parts for end in endings.get(kind, ())}
