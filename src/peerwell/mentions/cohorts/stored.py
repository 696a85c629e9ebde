"""A cohort's folder, and what the reports on it share."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from peerwell import exhibits
from peerwell.errors import InputError
from peerwell.files import Location
from peerwell.mentions.cohorts.matching import COVARIATES
from peerwell.mentions.scan import output

MEMBERS, COMPARISON = "members.parquet", "comparison.parquet"
AUTHORS = {
    "member": ["author", "index_date", "issues", "group", *COVARIATES, "matches"],
    "comparison": ["author", "member", "index_date", "entry_date", "group", *COVARIATES],
}


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """Its rows are about single people, so it shows only its summary. It serves as its path."""

    folder: Path
    members: pl.DataFrame
    comparison: pl.DataFrame
    posts: pl.LazyFrame
    manifest: output.Manifest

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"<Cohort in {self.folder}>"

    def _repr_html_(self) -> str:
        from peerwell.mentions.cohorts.summary import cohort_summary  # which reads cohorts

        return cohort_summary(self).to_html()


def read_cohort(folder: Location) -> Cohort:
    path = Path(folder).expanduser()
    manifest = output.read_manifest(path) if (path / output.MANIFEST).exists() else {}
    if "cohort" not in manifest:
        raise InputError(f"There is no cohort in {path}. Make one with `peerwell cohorts build`.")
    if not manifest["complete"]:
        raise InputError(f"The cohort in {path} is unfinished. Run its command again to finish it.")
    members, comparison = (output.read_parts(path, [it]).collect() for it in (MEMBERS, COMPARISON))
    return Cohort(path, members, comparison, output.read_parts(path, manifest["parts"]), manifest)


def recorded(call: str, cohort: Cohort, options: Mapping[str, object]) -> exhibits.Manifest:
    """With how the cohort was defined, since a report travels without it."""
    names = ("model", "lexicon", "vocabulary", "issues", "threshold", "matches", "pool_share")
    defined = {name: cohort.manifest[name] for name in names}
    return exhibits.Manifest.of(call, {"cohort": cohort.folder}, options, defined)


def affirmed(posts: pl.LazyFrame, *kept: str, use: str | None = None) -> pl.LazyFrame:
    """A row for each post and concept that it names without negating it. `use` narrows drugs."""
    said = posts.select(*kept, "concepts", post="id").explode("concepts").unnest("concepts")
    said = said.filter(~pl.col("negated"))
    if use is not None:
        if use not in ("taking", "stopped", "considering"):
            raise InputError(f"A drug's use is taking, stopped or considering, not {use!r}.")
        said = said.filter((pl.col("kind") != "drug") | (pl.col("use") == use))
    return said.select("post", *kept, "id", "name", "kind").unique()


def check_least(least: int) -> None:
    if least < 1:
        raise InputError("The least number of authors to show is 1 or more.")


def showable(least: int, *counts: pl.Expr) -> pl.Expr:
    """Whether each count of authors is none, or enough."""
    return pl.all_horizontal((count == 0) | (count >= least) for count in counts)


def part_of(part: int, whole: int, least: int) -> str:
    """A count in words, where the whole is shown too, so that the rest must not be small."""
    if 0 < part < least:
        return f"under {least}"
    if part and 0 < whole - part < least:
        return "nearly all" if whole >= 2 * least else "some"
    return f"{part:,}"
