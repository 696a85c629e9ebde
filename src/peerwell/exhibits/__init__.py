"""Reports for notebooks and papers: they show themselves, and their parts save as files.

A report mixes in `Exhibited` and says what it holds:

    @dataclass(frozen=True)
    class Rates(Exhibited):
        rates: pl.DataFrame
        manifest: Manifest  # Manifest.of("mention_report", {"scan": folder}, {"seed": 0})

        def exhibits(self) -> Exhibits:
            table = Table("Rates", self.rates, formats={"rate": ".1%"}, missing="hidden")
            figure = intervals("Rates", self.rates, "issue", "rate", format=".0%")
            return Exhibits("Disclosure", {"rates": table}, {"rates": figure}, [], self.manifest)

It then shows itself in Jupyter, and has `table(name)`, `figure(name)` and `save(folder)`. Hide
small counts before making a `Table` or `Figure`: both hold, and save, all that they are given.

A call that takes a table passes it through `as_frame`, and one that takes texts through
`as_texts`. A list of records is returned as `Rows`, so that it has `to_pandas` and `to_polars`.
Importing this package loads no heavy library.
"""

from peerwell.exhibits.charts import bars, intervals, lines
from peerwell.exhibits.figures import Figure
from peerwell.exhibits.manifests import Manifest, digest
from peerwell.exhibits.reports import Exhibited, Exhibits, Recorded
from peerwell.exhibits.tables import Table
from peerwell.frames import Frame, Rows, Tabular, as_frame, as_ids, as_texts, is_frame

__all__ = [
    "Exhibited",
    "Exhibits",
    "Figure",
    "Frame",
    "Manifest",
    "Recorded",
    "Rows",
    "Table",
    "Tabular",
    "as_frame",
    "as_ids",
    "as_texts",
    "bars",
    "digest",
    "intervals",
    "is_frame",
    "lines",
]
