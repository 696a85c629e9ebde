"""Whether a cohort's reports find what was planted in generated archives, and invent nothing.

Each archive is scanned and followed as a real one is. It holds the traps: everything is named more
as time passes, members name more than others do, a disclosing post names five times as much,
members post twice as often afterwards, authors differ widely in how much they post, and many
windows run past an end. Apart from those planted, no concept changes and no pair belongs together.
An argument sets the number of archives.
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from peerwell.concepts import find_concepts
from peerwell.mentions.cohorts import (
    Cohort,
    CohortOptions,
    before_and_after,
    build_cohort,
    named_together,
)
from peerwell.mentions.scan import scan_files

DAYS, RISE = 720, 0.05
RISING, PAIRED = "dizziness", ("heartburn", "ibuprofen")
_OTHERS = """nausea itching cough fever vomiting bloating rash tremor numbness palpitations sweating
chills wheezing sneezing hiccups metformin aspirin prednisone gabapentin omeprazole lisinopril
warfarin naproxen amoxicillin sertraline atorvastatin methotrexate losartan amlodipine"""
WORDS = [RISING, *PAIRED, *_OTHERS.split()]


def archive(seed: int, authors: int, rise: float = RISE) -> bytes:
    """Reddit comments. A fifth of the authors come to disclose asthma."""
    random, lines = np.random.default_rng(seed), []
    for author in range(authors):
        days = random.integers(DAYS, size=2 + int(random.lognormal(2.2, 0.7)))
        index = days[0] if (member := author % 5 == 0) else DAYS
        more = random.integers(DAYS, size=len(days))
        days = np.append(days, more[more > index])
        discloses = (days == index) | ((days > index) & (random.random(len(days)) < 0.3))
        usual = random.gamma(2, 0.012 if member else 0.008, len(WORDS))
        chances = np.outer(1 + 4 * discloses, usual) + 0.04 * days[:, None] / DAYS
        chances[:, 0] += rise * (days > index)
        chances[:, 1:3] += 0.15 * (random.random() < 0.2)
        named = random.random(chances.shape) < chances
        for day, own, row in zip(days.tolist(), discloses, named, strict=True):
            words = ". ".join(word for word, said in zip(WORDS, row, strict=True) if said)
            body = "I was diagnosed with asthma. " * bool(own) + f"About today. {words}"
            lines.append(
                {"id": f"c{len(lines)}", "link_id": f"t3_{len(lines)}", "author": f"user{author}",
                 "subreddit": f"board{author % 3}", "body": body,
                 "created_utc": 1_600_000_000 + 86_400 * day}
            )  # fmt: skip
    return msgspec.json.Encoder().encode_lines(lines)


def cohort_of(content: bytes, folder: Path) -> Cohort:
    (file := folder / "RC.jsonl").write_bytes(content)
    (folder / "scan.key").write_text("The same key gives the same matches.")
    scan_files(file, folder / "scan", workers=1)
    return build_cohort(folder / "scan", file, folder / "own", CohortOptions("asthma"), workers=1)


def name(word: str) -> str:
    return find_concepts([word])[0][0].name


def outcomes(cohort: Cohort) -> dict[str, list[bool]]:
    def excludes(rows: pl.DataFrame, figure: str, value: float) -> list[bool]:
        return ((rows[f"{figure}_low"] > value) | (rows[f"{figure}_high"] < value)).to_list()

    rising = pl.col("concept") == name(RISING)
    paired = (pl.col("symptom") == name(PAIRED[0])) & (pl.col("drug") == name(PAIRED[1]))
    change = before_and_after(cohort).table("change").frame
    alone = before_and_after(cohort, compare=False).table("change").frame
    pairs = named_together(cohort, period="before").table("together").frame
    return {
        "planted rise: found": excludes(change.filter(rising), "difference", 0),
        "planted rise: interval misses it": excludes(change.filter(rising), "difference", RISE),
        "no change: false alarms": excludes(change.filter(~rising), "difference", 0),
        "no change: q under 0.05": (change.filter(~rising)["q"] < 0.05).to_list(),
        "peer, with no comparison group: false alarms": excludes(
            alone.filter(~rising), "change", 0
        ),
        "planted pair: found": excludes(pairs.filter(paired), "odds_ratio", 1),
        "other pairs: false alarms": excludes(pairs.filter(~paired), "odds_ratio", 1),
        "other pairs: q under 0.05": (pairs.filter(~paired)["q"] < 0.05).to_list(),
    }


def main() -> None:
    found = defaultdict(list)
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 20):
        with tempfile.TemporaryDirectory() as folder:
            for label, values in outcomes(cohort_of(archive(seed, 2000), Path(folder))).items():
                found[label] += values
    for label, values in found.items():
        print(f"{label:52} {np.mean(values):6.1%} of {len(values):,}")


if __name__ == "__main__":
    main()
