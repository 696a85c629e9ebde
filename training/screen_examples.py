"""The texts that the shipped screens learn from, as tables of text, label and source."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

EXAMPLES = Path(__file__).parent / "data"
NAMES_CRISIS = r"(?i)suicid|self.?harm|kill(ing)? myself|(want to|wanna) die|end(ing)? (it|my life)"
# Most harmless texts name an illness, and the crisis screen must not learn that the ill are safe.
ILLNESSES = (
    r"(?i)#?\b\w*(cancer|diabet|parkinson|alzheimer|dementia|tumou?r|leuka?emia|lymphoma|migraine"
    r"|headache|asthma|allerg|arthritis|epilep|seizure|stroke|heart attack|fever|cough|crohn|lupus"
    r"|colitis|fibromyalgia|sclerosis|chemo|dialysis|insulin|disease|illness|chronic|diagnos)\w*"
)
_SHORT_WORDS = 25


def as_learnt(kind: str, texts: Iterable[str]) -> list[str]:
    listed = pl.Series(list(texts), dtype=pl.String)
    return (listed.str.replace_all(ILLNESSES, " ") if kind == "crisis" else listed).to_list()


def files_of(prefix: str) -> list[Path]:
    return sorted(EXAMPLES.glob(f"screens/{prefix}-*.txt"))


def read_written(kind: str) -> pl.DataFrame:
    return read_labelled([*files_of(kind), *files_of("ordinary")])


def read_held_out(kind: str) -> pl.DataFrame:
    return read_labelled([EXAMPLES / f"screens/held-out/{kind}.txt"])


def read_labelled(paths: Iterable[Path]) -> pl.DataFrame:
    labels = {}
    for path in paths:
        for label, text in lines_of(path):
            if label not in ("0", "1") or not text:
                raise SystemExit(f"{path.name}: not 0 or 1, a tab and a text: {label} {text}")
            labels[text] = label == "1"
    table = pl.DataFrame({"text": list(labels), "label": list(labels.values())})
    return table.with_columns(source=pl.lit("written"))


def lines_of(path: Path) -> list[tuple[str, str]]:
    lines = [line for line in path.read_text("utf-8").splitlines() if line.strip()]
    return [line.partition("\t")[::2] for line in lines if not line.startswith("#")]


def read_tweets(data: Path) -> list[str]:
    return pl.read_csv(data / "mentions/illness.csv")["text"].to_list()


def read_ordinary(data: Path, names_harm: str) -> pl.DataFrame:
    """Nobody checked the ordinary sets for harm, so their posts that name it are left out."""
    pages = (data / "dialects/medquad.jsonl").read_text("utf-8").splitlines()
    texts = [*read_tweets(data), *(json.loads(page)["text"] for page in pages)]
    table = pl.DataFrame({"text": texts}).filter(~pl.col("text").str.contains(names_harm))
    return table.with_columns(label=False, source=pl.lit("ordinary"))


def read_members(data: Path) -> pl.DataFrame:
    """The middle grade has no label: its members show signs of risk but no suicidal thoughts."""
    table = pl.read_csv(data / "harm/crisis-members.csv")
    label = pl.when(pl.col("fine").str.to_lowercase() != "indicator").then(pl.col("label") == 1)
    return table.select("text", label=label, source=pl.lit("members"))


def lengthened(written: pl.DataFrame) -> pl.DataFrame:
    """Each short example again amid harmless ones, so that length alone says nothing."""
    table = written.filter(pl.col("text").str.count_matches(" ") < _SHORT_WORDS)
    harmless = [*table.filter(~pl.col("label"))["text"], *forum_examples()]
    draws = np.random.default_rng(0).integers(len(harmless), size=(len(table), 2))
    texts = [
        f"{harmless[before]} {text} {harmless[after]}"
        for text, (before, after) in zip(table["text"], draws, strict=True)
    ]
    return table.with_columns(text=pl.Series(texts), source=pl.lit("lengthened"))


def read_forum() -> pl.DataFrame:
    """Everyday talk of one's own illness, three examples to a post."""
    examples = forum_examples()
    posts = [" ".join(examples[i : i + 3]) for i in range(len(examples))]
    return pl.DataFrame({"text": posts}).with_columns(label=False, source=pl.lit("forum"))


def forum_examples() -> list[str]:
    return [
        text
        for path in sorted(EXAMPLES.glob("mentions/*.txt"))
        for _, text in lines_of(path)
        if not re.search(NAMES_CRISIS, text)
    ]
