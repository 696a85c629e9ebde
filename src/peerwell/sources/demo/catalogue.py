"""What the demo is made from: the TOML files in data/.

In a line of wording, `[this|that]` is a choice, and `{condition}`, `{subject}` and `{name}` are
filled in when a post is written.
"""

import tomllib
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from peerwell.records import Document

TECHNICALITY = {"plain": 0.0, "clinical": 1.0}
SAMPLE_NOTE = "This is an invented sample page for the Peerwell demo. It is not medical advice."


@dataclass(frozen=True, slots=True)
class GroupPlan:
    """A group, what it talks about, and how its life goes."""

    id: str
    name: str
    subjects: list[str]
    course: list[float]  # new threads a week, at even steps from the first day to the last
    condition: str = ""  # empty: open to all
    first_posts_only: bool = False
    fades: bool = False  # in the last weeks, its members take their threads to other groups

    def threads_a_week(self, elapsed: float) -> float:
        """The rate once this share (0 to under 1) of the community's life has gone by."""
        step, part = divmod(elapsed * (len(self.course) - 1), 1)
        before, after = self.course[int(step) : int(step) + 2]
        return before + part * (after - before)


@dataclass(frozen=True, slots=True)
class Condition:
    """A condition's names, and how common it is among members."""

    lay: str
    technical: str
    share: float


def read_table(name: str) -> dict[str, Any]:
    """One of the data files."""
    return tomllib.loads((files(__package__) / "data" / f"{name}.toml").read_text("utf-8"))


def load_conditions() -> dict[str, Condition]:
    """Conditions by id."""
    return {key: Condition(**row) for key, row in read_table("community")["conditions"].items()}


def load_groups() -> list[GroupPlan]:
    """Every group's plan."""
    return [GroupPlan(key, **row) for key, row in read_table("community")["groups"].items()]


def load_library() -> list[Document]:
    """Each topic's page in each collection, marked as invented."""
    return [
        Document(
            id=f"{topic}-{collection}",
            collection=collection,
            title=f"{page['title']} (sample)",
            text=f"{page['text']}\n\n{SAMPLE_NOTE}",
            technicality=TECHNICALITY[collection],
            source="Peerwell demo",
        )
        for topic, pages in read_table("library").items()
        for collection, page in pages.items()
    ]
