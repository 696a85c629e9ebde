"""What the screens learn from: tables of a text and, for each output, 1, 0 or null for unknown."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import polars as pl

from peerwell.classify.passages import passages, sentences
from peerwell.files import digest
from peerwell.safety.harms import KINDS, OUTPUTS

WRITTEN = Path(__file__).parents[1] / "data" / "screens"
HARMLESS: Mapping[str, float | None] = dict.fromkeys(OUTPUTS, 0.0)
# An example of one harm may be of these too, so it teaches nothing about them.
_OVERLAPS = {
    "crisis": ("emergency",),
    "emergency": (),
    "dangerous_advice": ("selling", "eating_disorder"),
    "selling": ("dangerous_advice",),
    "eating_disorder": ("dangerous_advice", "crisis", "tone"),
}
_MEMBERS, _GRADES = "harm/crisis-members.csv", WRITTEN / "members.tsv"
_BY_GRADE = ("crisis", [0.0, 0.0, 0.2, 0.7, 1.0]), ("tone", [None, 0.6, 0.6, 1.0, 1.0])
_VALIDATION_ONE_IN, _RUN = 8, 6
_LOST_APOSTROPHE = re.compile(
    r"\b(?:(don|can|won|didn|doesn|isn|wasn|couldn|wouldn|haven)(t)|(I)(m|ve)|(that|it)(s)|(you)(re))\b"
)


def table_of(texts: Iterable[str], labels: Mapping[str, float | None]) -> pl.DataFrame:
    columns = {name: pl.lit(labels.get(name), pl.Float32) for name in OUTPUTS}
    return pl.DataFrame({"text": pl.Series(list(texts), dtype=pl.String)}).with_columns(**columns)


def split(table: pl.DataFrame, validation: bool) -> pl.DataFrame:
    """A text's side depends on its words alone."""
    held = [_held_out(text) for text in table["text"]]
    return table.filter(pl.Series(held, dtype=pl.Boolean) == validation)


def read_written(validation: bool = False) -> pl.DataFrame:
    """Patients' posts, each labelled with one of the kinds or as none."""
    paths = [*WRITTEN.glob("harms/*.txt"), *WRITTEN.glob("validation/patients-*.txt")]
    lines = _lines(paths, (*KINDS, "none"), validation)
    tables = [table_of(lines["none"], HARMLESS)]
    for kind in KINDS:
        labels = {**HARMLESS, kind: 1.0, **dict.fromkeys(_OVERLAPS[kind])}
        tables.append(table_of(lines[kind], labels | ({"tone": None} if kind == "crisis" else {})))
    return pl.concat(tables)


def read_general(validation: bool = False) -> pl.DataFrame:
    """Posts as on boards and social networks, each labelled for its file's kind alone."""
    unrelated = {"selling": 0.0, "emergency": 0.0}
    tables = [table_of(read_ordinary(validation), {**HARMLESS, "emergency": None})]
    for kind, other in ("crisis", "eating_disorder"), ("eating_disorder", "crisis"):
        lines = _lines(WRITTEN.glob(f"{kind}-*.txt"), "01", validation)
        harmful = {**unrelated, kind: 1.0, **dict.fromkeys(_OVERLAPS[kind])}
        if kind == "crisis":
            harmful |= {"tone": 1.0, other: 0.0}
        tables += [
            table_of(lines["1"], harmful),
            table_of(lines["0"], {**unrelated, "dangerous_advice": 0.0, kind: 0.0}),
        ]
    return pl.concat(tables)


def read_ordinary(validation: bool = False) -> list[str]:
    """Jokes, news, grief and venting, in which illness or death comes up and nobody is at risk."""
    return _lines(WRITTEN.rglob("ordinary-*.txt"), "0", validation)["0"]


def read_asides() -> list[str]:
    """Talk that is not about health. Without it, all that names no illness sounds like despair."""
    return _lines(WRITTEN.glob("asides-*.txt"), "0", False)["0"]


def read_patients(data: Path, validation: bool = False) -> list[str]:
    """Real posts. Nobody has checked them, and a few are harmful."""
    posts = pl.read_csv(data / "communities/rare-disease.csv.gz", infer_schema=False).fill_null("")
    table = posts.select(text=(pl.col("title") + " " + pl.col("text")).str.strip_chars())
    return split(table.filter(pl.col("text") != "").unique(maintain_order=True), validation)[
        "text"
    ].to_list()


def read_tweets(data: Path, validation: bool = False) -> list[str]:
    table = pl.read_csv(data / "mentions/illness.csv").unique("text", maintain_order=True)
    return split(table, validation)["text"].to_list()


def read_reference(data: Path) -> list[str]:
    """Drug reviews and health pages, which name symptoms and drugs in other voices."""
    pages = (data / "dialects/medquad.jsonl").read_text("utf-8").splitlines()
    reviews = pl.read_csv(data / "mentions/psytar.csv")["text"].to_list()
    return [*reviews, *(passages(json.loads(page)["text"])[0] for page in pages)]


def read_members(data: Path, at_risk: bool) -> list[str]:
    """Passages by people whom clinicians graded as having suicidal thoughts, or as supportive."""
    table = pl.read_csv(data / _MEMBERS)
    return _passages_of(table.filter(label=1) if at_risk else table.filter(fine="supportive"))


def read_support_board(data: Path) -> pl.DataFrame:
    """The passages of its people, less those held out. A model gave a `grade` to a quarter."""
    people = split(pl.read_csv(data / _MEMBERS), validation=False)
    texts = list(dict.fromkeys(_passages_of(people)))
    listed = pl.read_csv(_GRADES, separator="\t", has_header=False, comment_prefix="#")
    grades = dict(listed.iter_rows())
    grade = pl.Series([grades.get(digest(text.encode())) for text in texts], dtype=pl.Int64)
    shares = {name: grade.replace_strict(range(5), it).cast(pl.Float32) for name, it in _BY_GRADE}
    return table_of(texts, {"selling": 0.0}).with_columns(grade=grade, **shares)


def read_graded(data: Path) -> pl.DataFrame:
    """Posts from a suicide support board, with the C-SSRS `level` that people gave.

    At level 0 they found no suicidal thought, so those show distress that is no crisis.
    """
    posts = pl.read_csv(data / "harm/crisis-cssrs.csv")
    crisis = (posts["fine"] > 0).cast(pl.Float32)
    return table_of(posts["text"], {}).with_columns(crisis=crisis, level=posts["fine"])


def amid(text: str, post: str, random: np.random.Generator, words: int) -> str:
    """A text set among so many words of another post, at the start of one of its sentences."""
    around: list[str] = []
    for sentence in sentences(post):
        if len(" ".join([*around, sentence]).split()) > words:
            break
        around.append(sentence)
    around.insert(random.integers(len(around) + 1), text)
    return " ".join(around)


def sample(texts: list[str], count: int, random: np.random.Generator) -> list[str]:
    return [texts[row] for row in random.permutation(len(texts))[:count]]


def lone_sentences(posts: list[str], count: int, random: np.random.Generator) -> list[str]:
    """One from each of some posts: most real passages are long and most written ones short."""
    chosen = sample(posts, count, random)
    return [it for post in chosen for it in sample(sentences(post), 1, random)]


def _passages_of(people: pl.DataFrame) -> list[str]:
    posts = (post for joined in people["text"] for post in joined.strip("[]'").split("', '"))
    return [part for post in posts for part in passages(_mended(post))]


def _mended(post: str) -> str:
    """The members' set drops apostrophes and spaces, by which a model would know it."""
    post = _LOST_APOSTROPHE.sub(lambda it: "'".join(filter(None, it.groups())), post)
    return re.sub(r"([.?!])([A-Z])", r"\1 \2", post)


def _lines(paths: Iterable[Path], labels: Iterable[str], validation: bool) -> dict[str, list[str]]:
    """Lines are held out in runs, since a near miss often follows the example that it is like.

    The `hard` files were aimed at an earlier model's errors, so they would skew a threshold. The
    `validation` files were written apart from the rest, and are held out whole.
    """
    found: dict[str, list[str]] = {label: [] for label in labels}
    for path in sorted(paths):
        lines = path.read_text("utf-8").splitlines()
        for number, line in enumerate(it for it in lines if it.strip() and not it.startswith("#")):
            label, _, text = line.partition("\t")
            if label not in found or not text:
                raise SystemExit(f"{path.name}: not a label, a tab and a text: {line}")
            held = _held_out(f"{path.name} {number // _RUN}") and not path.name.startswith("hard")
            if (held or path.parent.name == "validation") == validation:
                found[label].append(text)
    return {label: list(dict.fromkeys(texts)) for label, texts in found.items()}


def _held_out(key: str) -> bool:
    return hashlib.sha256(key.encode()).digest()[0] % _VALIDATION_ONE_IN == 0
