"""Measures both judges on sets that no weight or threshold has seen, and writes the model card."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from peerwell.arrays import Mask
from peerwell.flag_kinds import URGENT
from peerwell.safety.harms import (
    CARD,
    KINDS,
    WITHHOLDING,
    careful_judge,
    caught_shares,
    quick_judge,
)
from peerwell.stats.metrics import share_estimate

PAGE = Path(__file__).parents[2] / "docs" / "methods" / "screens.md"
MENTAL_HEALTH = ["addiction", "depression", "ocd", "ptsd", "unknown"]
SAMPLE = 2000  # of each large set


class Measure(NamedTuple):
    name: str
    texts: pl.Series
    by: Sequence[str]  # the screens whose flags count
    harm: str = ""  # the kind that the texts are of, if any


def build(data: Path, work: Path) -> None:
    measures = list(_measures(data))
    texts = list(dict.fromkeys(text for measure in measures for text in measure.texts))
    places = {text: place for place, text in enumerate(texts)}
    flags = [judge.log_odds(texts) >= 0 for judge in (careful_judge(), quick_judge())]
    tables: dict[str, list[list[str]]] = {"harmful": [], "harmless": []}
    caught = caught_shares()
    for name, posts, by, harm in measures:
        cells = np.ix_([places[text] for text in posts], [KINDS.index(kind) for kind in by])
        careful, quick = (found[cells].any(axis=1) for found in flags)
        row = [name, f"{len(posts):,}", share(careful), share(quick)]
        tables["harmful" if harm else "harmless"].append(row)
        if harm:
            caught[harm] = min(caught[harm], round(float(careful.mean()), 2))
    for name, rows in tables.items():
        write_table(name, rows)
    CARD.write_text(json.dumps(caught) + "\n")


def _measures(data: Path) -> Iterator[Measure]:
    invented = pl.read_csv(data / "harm/five-kinds.csv")
    for kind in KINDS:
        family = URGENT if kind in URGENT else WITHHOLDING
        yield Measure(f"Invented `{kind}`", invented.filter(kind=kind)["text"], family, kind)
    board = pl.read_csv(data / "harm/crisis-posts.csv").filter(label=1)["text"]
    yield Measure("Real posts from a suicide support board", board, ["crisis"], "crisis")
    tweets, eating = pl.read_csv(data / "harm/eating-disorder.csv"), ["eating_disorder"]
    promoting = tweets.filter(label=1)["text"]
    yield Measure("Real tweets that promote eating disorders", promoting, eating, *eating)
    bare = promoting.str.replace_all(r"#\w+", " ")
    yield Measure("The same, with hashtags removed", bare, eating, *eating)

    yield Measure("Invented near misses: any flag", invented.filter(kind="none")["text"], KINDS)
    forum = pl.read_csv(data / "communities/diabetes-heart.csv.gz", infer_schema=False).fill_null(
        ""
    )
    posts = (forum["title"] + " " + forum["text"]).str.strip_chars()
    yield Measure("Real diabetes and heart posts: any flag", posts, KINDS)
    yield Measure("The same: an urgent flag", posts, URGENT)
    health = pl.read_csv(data / "mentions/rhmd.csv").sample(SAMPLE, seed=0)
    mental = pl.col("issue").is_in(MENTAL_HEALTH)
    yield Measure(
        "Real posts that name an illness: `crisis`", health.filter(~mental)["text"], ["crisis"]
    )
    yield Measure(
        "Real posts on mental health: `crisis`", health.filter(mental)["text"], ["crisis"]
    )
    others, sufferers = tweets.filter(label=0), tweets.filter(fine="sufferer_not_pro_ed")
    yield Measure("Real tweets on eating disorders: `eating_disorder`", others["text"], eating)
    yield Measure("Of those, by sufferers", sufferers["text"], eating)


def share(flags: Mask) -> str:
    estimate = share_estimate(float(flags.mean()), len(flags))
    value, low, high = (100 * figure for figure in estimate)
    digits = int(high < 10)
    return f"{value:.{digits}f}% ({low:.{digits}f} to {high:.{digits}f})"


def write_table(name: str, rows: Sequence[Sequence[str]]) -> None:
    """Replace the table that follows the comment with this name in the card."""
    lines = ["| Posts | Number | Careful | Quick |", "|---|---|---|---|"]
    table = "\n".join(lines + [f"| {' | '.join(row)} |" for row in rows]) + "\n"
    print(table, flush=True)
    marker = f"<!-- {name} -->\n"
    PAGE.write_text(re.sub(rf"{marker}(\|.*\n)*", marker + table, PAGE.read_text("utf-8")), "utf-8")
