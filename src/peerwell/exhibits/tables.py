"""A table that shows itself, saves as CSV or LaTeX, and becomes a pandas or polars frame."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from peerwell.exhibits.markup import to_html, to_latex
from peerwell.exhibits.saving import save_as
from peerwell.files import Location
from peerwell.frames import Tabular
from peerwell.text.spreadsheets import csv_text

if TYPE_CHECKING:
    import polars as pl

_ROWS_SHOWN = 60
_ROWS_A_PAGE = 32  # a float cannot break, so more would run off the page


@dataclass(frozen=True, eq=False, repr=False)
class Table(Tabular):
    """Frames and CSV keep the numbers whole. The page and LaTeX round them by `formats`.

    `formats` are Python's, by column, such as ".1%". `missing` stands for a null, as "hidden".
    """

    title: str
    frame: "pl.DataFrame"
    note: str = ""
    formats: Mapping[str, str] = field(default_factory=dict)
    missing: str = "–"

    def to_polars(self) -> "pl.DataFrame":
        return self.frame.clone()

    def to_cells(self, rows: int) -> list[list[str]]:
        """The heading and the first rows, written as on a page."""
        return self._grid(self.frame.head(rows))

    def to_csv(self) -> str:
        """No cell of it runs as a formula in a spreadsheet."""
        return csv_text(self.frame.columns, (map(_flat, row) for row in self.frame.iter_rows()))

    def to_latex(self) -> str:
        """A `table` float, or one a page under one number. It needs booktabs and graphicx."""
        head, *body = (" & ".join(map(to_latex, row)) + r" \\" for row in self._grid(self.frame))
        pages = [body[at : at + _ROWS_A_PAGE] for at in range(0, len(body) or 1, _ROWS_A_PAGE)]
        floats = [self._float(head, rows, continued=bool(n)) for n, rows in enumerate(pages)]
        return "\\clearpage\n".join(floats)  # LaTeX holds only so many floats back

    def _float(self, head: str, body: list[str], continued: bool) -> str:
        sides = "".join(side[0] for side in self._sides())
        note = [rf"\par\smallskip{{\footnotesize {to_latex(self.note)}\par}}"] if self.note else []
        caption = rf"\caption{{{to_latex(self.title)}{' (continued)' * continued}}}"
        top = [r"\begin{table}", r"\centering", r"\addtocounter{table}{-1}" * continued + caption]
        grid = [r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
        tabular = [rf"\begin{{tabular}}{{{sides}}}", *grid, r"\end{tabular}%"]
        fitted = [
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *tabular,
            "}",
        ]
        return "\n".join([*top, *fitted, *note, r"\end{table}", ""])

    def to_html(self, rows: int | None = None) -> str:
        shown = self.frame if rows is None else self.frame.head(rows)
        head, *body = self._grid(shown)
        sides = self._sides()

        def line(tag: str, cells: list[str]) -> str:
            pairs = zip(sides, map(to_html, cells), strict=True)
            return "".join(f'<{tag} style="text-align:{s}">{c}</{tag}>' for s, c in pairs)

        cut = f"The first {rows} of {len(self.frame):,} rows." * (len(shown) < len(self.frame))
        note = f"{cut} {self.note}".strip()
        return (
            f"<p><b>{to_html(self.title)}</b></p><table><thead><tr>{line('th', head)}</tr></thead>"
            f"<tbody>{''.join(f'<tr>{cells}</tr>' for cells in (line('td', r) for r in body))}"
            "</tbody></table>" + (f"<p><small>{to_html(note)}</small></p>" if note else "")
        )

    def save(self, path: Location) -> Path:
        """As .csv or .tex, by the name's ending."""
        return save_as(path, {".csv": self.to_csv, ".tex": self.to_latex})

    def _repr_html_(self) -> str:
        return self.to_html(_ROWS_SHOWN)

    def __repr__(self) -> str:
        return f"{self.title}\n{self.frame}"

    def _shown(self) -> list[str]:
        """An interval in NAME_low and NAME_high is written beside NAME."""
        ends = {name + end for name in self.frame.columns for end in self._ends(name)}
        return [name for name in self.frame.columns if name not in ends]

    def _ends(self, name: str) -> tuple[str, ...]:
        ends = "_low", "_high"
        return ends if all(name + end in self.frame.columns for end in ends) else ()

    def _sides(self) -> list[str]:
        return [
            "right" if self.frame[name].dtype.is_numeric() else "left" for name in self._shown()
        ]

    def _grid(self, frame: "pl.DataFrame") -> list[list[str]]:
        names = self._shown()
        rows = (
            [self._estimate(name, row) for name in names] for row in frame.iter_rows(named=True)
        )
        return [[name.replace("_", " ") for name in names], *rows]

    def _estimate(self, name: str, row: dict[str, Any]) -> str:
        ends = [_flat(row[name + end]) for end in self._ends(name)]
        if all(end is None for end in ends):
            return self._cell(name, row[name])
        return "{} ({} to {})".format(*(self._cell(name, it) for it in (row[name], *ends)))

    def _cell(self, column: str, value: Any) -> str:
        if _flat(value) is None:
            return self.missing
        if column in self.formats:
            return format(value, self.formats[column])
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, int):
            return f"{value:,}" if abs(value) >= 10_000 else str(value)  # a year has no comma
        if isinstance(value, float):
            return f"{value:.1e}" if 0 < abs(value) < 0.0005 else f"{value:,.3f}"
        if isinstance(value, datetime):
            return f"{value:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
        return ", ".join(map(str, value)) if isinstance(value, list) else str(_flat(value))


def _flat(value: Any) -> Any:
    if isinstance(value, float) and math.isnan(value):
        return None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, list):
        return "|".join(str(_flat(item)) for item in value)
    return json.dumps(value, default=str) if isinstance(value, dict) else value
