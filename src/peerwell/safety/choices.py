"""What admins chose for each screen: whether it is on, and how sensitive it is."""

from typing import Literal, NamedTuple

from peerwell.store.database import Database

# Each step, and the log odds from which it flags. A term scores 2, so every step flags one.
SENSITIVITIES = {"lowest": 1.8, "lower": 0.9, "standard": 0.0, "higher": -0.9, "highest": -1.8}
STANDARD = "standard"


class Choice(NamedTuple):
    state: Literal["draft", "on", "off"] = "on"
    sensitivity: str = STANDARD
    taught: bool = False  # by examples


def choices(database: Database) -> dict[str, Choice]:
    rows = database.execute("SELECT kind, state, sensitivity, taught FROM screen_choices")
    return {kind: Choice(state, step, bool(taught)) for kind, state, step, taught in rows}


def choice_of(database: Database, kind: str) -> Choice:
    return choices(database).get(kind, Choice())


def choose(database: Database, kind: str, choice: Choice) -> None:
    """The careful model may drop a quick flag, but not on account of a lower sensitivity."""
    with database.writing():
        if SENSITIVITIES[choice.sensitivity] > SENSITIVITIES[choice_of(database, kind).sensitivity]:
            database.execute("UPDATE flags SET provisional = 0 WHERE kind = ?", [kind])
        database.execute("DELETE FROM screen_choices WHERE kind = ?", [kind])
        if choice != Choice():
            database.execute("INSERT INTO screen_choices VALUES (?, ?, ?, ?)", [kind, *choice])


def taught_in_force(database: Database) -> dict[str, bool]:
    """By kind, whether erasures have left it any post to flag."""
    rows = database.execute(
        """SELECT kind, kind IN (SELECT kind FROM screen_examples WHERE to_flag
               UNION SELECT kind FROM screen_marks JOIN posts ON id = post_id WHERE to_flag)
           FROM screen_choices WHERE taught AND state = 'on'"""
    )
    return {kind: bool(has_examples) for kind, has_examples in rows}
