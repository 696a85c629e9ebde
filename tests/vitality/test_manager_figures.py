import csv
import json

import pytest
from builders import day_post, ids
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.errors import NotFoundError
from peerwell.vitality import model
from peerwell.vitality.cohorts import ANSWERED, UNANSWERED, Curve
from peerwell.vitality.likeness import Likeness
from peerwell.vitality.shares import Share
from peerwell.vitality.showing.tables import HIDDEN, TABLE_NAMES, likeness_table, retention_table


def posts(*rows):
    """Each is (author, day, group, thread). The first post in a thread opens it."""
    return [
        day_post(f"{author} {day} {thread}", author, day, thread_id=thread, group=group)
        for author, day, group, thread in rows
    ]


def counts(community, name):
    rows = community.vitality.table(name).records()
    return {(row["members"], row["from_week"]): (row["posted"], row["of"]) for row in rows}


def test_a_window_counts_only_members_who_lived_through_it(community):
    community.add_posts(
        posts(
            *[("stays", day, "", f"s{day}") for day in (0, 10, 40)],
            *[("leaves", day, "", f"l{day}") for day in (0, 3)],
            *[("later", day, "", f"m{day}") for day in (20, 30, 60)],
            ("newest", 64, "", "n"),
        )
    )
    assert counts(community, "cohorts") == {("2024 Q1", 1): (2, 3), ("2024 Q1", 5): (1, 2)}


def test_a_first_post_is_answered_only_by_someone_else_within_a_week(community):
    community.add_posts(
        posts(
            *[(name, 0, "A|B", name) for name in ("helped", "late", "alone")],
            ("helper", 1, "", "helped"),
            ("alone", 1, "", "alone"),
            ("helper", 8, "", "late"),
            ("helped", 20, "A", "again"),
            ("helper", 36, "A", "last"),
        )
    )
    assert counts(community, "first-answer") == {(ANSWERED, 1): (1, 1), (UNANSWERED, 1): (0, 2)}
    assert community.vitality.group("a").profile.answered == Share(1, 4, 1)


def test_a_post_counts_once_in_several_groups_or_none(community):
    community.add_posts(posts(("ann", 0, "A|B", "1"), ("ann", 30, "", "2"), ("ann", 300, "A", "3")))
    rows = [row for row in community.vitality.table("tenure").rows if row[2]]
    assert rows == [
        ("2024 Q1", "Under 4 weeks", 1),
        ("2024 Q1", "4 to 40 weeks", 1),
        ("2024 Q4", "Over 40 weeks", 1),
    ]
    assert list(community.vitality.group("A").profile.members.values()) == [0, 0, 1]


def test_likeness_stands_beside_chance(community):
    joined = {"ann": "A|B", "bo": "A|B", "cy": "A", "di": "B"}
    community.add_posts(posts(*[(name, 0, groups, name) for name, groups in joined.items()]))
    assert community.vitality.table("likeness").rows == [("2024 Q1", 0.5, 0.6)]


@pytest.fixture
def helpers(community):
    arrivals = {"veteran": 0, "nine": 730, "six": 820, "idle": 730, "fresh": 990}
    community.add_posts(
        posts(
            *[(name, day, "Other", name) for name, day in arrivals.items()],
            ("newcomer", 999, "Pumps", "help"),
            ("veteran", 999, "Pumps", "chat"),
            ("idle", 1000, "Pumps", "chat"),
            *[(name, 1000, "", "help") for name in ("veteran", "six", "nine", "fresh")],
        )
    )
    return community


def test_leaders_are_near_nine_months_and_help_newcomers(helpers):
    assert ids(helpers.vitality.leaders("Pumps")) == ["nine", "six"]
    assert helpers.vitality.leaders("Other") == []


def test_an_opt_out_or_a_bar_applies_to_figures_already_made(helpers):
    helpers.vitality.leaders("Pumps")
    helpers.feedback.opt_out("nine")
    assert ids(helpers.vitality.leaders("Pumps")) == ["six"]
    helpers.feedback.bar("six")
    assert helpers.vitality.leaders("Pumps") == []


def test_the_model_is_fitted_only_when_asked_for_and_once_a_revision(helpers, monkeypatch):
    fits, fit = [], model.fit_group_model
    monkeypatch.setattr(model, "fit_group_model", lambda events: fits.append(1) or fit(events))
    helpers.vitality.tables()
    assert not fits
    assert helpers.vitality.explain("Pumps").problem == helpers.vitality.model().problem
    assert len(fits) == 1
    helpers.add_posts(posts(("nine", 1000, "New", "new")))
    assert helpers.vitality.explain("New").problem
    assert len(fits) == 2
    with pytest.raises(NotFoundError):
        helpers.vitality.explain("Nowhere")


@pytest.mark.parametrize(
    ("count", "of", "share"), [(4, 50, HIDDEN), (46, 50, HIDDEN), (5, 10, 0.5)]
)
def test_a_share_is_hidden_if_either_side_is_small(count, of, share):
    (row,) = retention_table("", [Curve("all", {1: Share(count, of, 0)})], 5).rows
    assert row[2] == share
    assert row[2:].count(HIDDEN) == (3 if share == HIDDEN else 0)
    assert len(row) == 5


def test_likeness_that_rests_on_few_members_is_hidden():
    periods = [Likeness("", 0.5, 0.1, *members) for members in ((4, 9), (9, 4), (5, 5))]
    assert [row[1] for row in likeness_table(periods, 5).rows] == [HIDDEN, HIDDEN, 0.5]


def test_the_command_prints_and_exports(helpers, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, ["-w", str(helpers.folder), "vitality", *arguments])

    helpers.add_posts(posts(("nine", 1000, "=1+1", "sum")))
    assert "Could lead it: nine." in run("pumps").stdout
    assert json.loads(run("Pumps", "--json").stdout)["leaders"][0]["id"] == "nine"
    exports = ["--csv", str(tmp_path / "tables"), "--html", str(tmp_path / "report.html")]
    assert len(json.loads(run("--json", *exports).stdout)) == 3
    assert {path.stem for path in (tmp_path / "tables").iterdir()} == set(TABLE_NAMES)
    with (tmp_path / "tables" / "groups.csv").open(encoding="utf-8", newline="") as file:
        assert "'=1+1" in [row["group"] for row in csv.DictReader(file)]
    assert "--overwrite" in str(run(*exports).exception)
    assert "Pumps" in run(*exports, "--overwrite").stdout
