"""The slow model is fitted again only when it has to be."""

import pytest
from builders import at, day_post

from peerwell.vitality import model

MONDAY = 28 - at(0).weekday()


@pytest.fixture
def forum(community, monkeypatch):
    monkeypatch.setattr(model, "fit_group_model", lambda events: model.GroupModel())
    community.add_posts(
        day_post(f"{n}.{day}", f"m{n}", day, group=f"g{n}")
        for n in range(model.MIN_GROUPS)
        for day in (0, MONDAY + 1)
    )
    return community


@pytest.mark.parametrize(
    ("row", "refitted"),
    [
        (day_post("new", "m1", MONDAY + 5, group="g0"), False),
        (day_post("0.0", "m0", 0, group="g0", text="Reworded"), False),
        (day_post("next week", "m1", MONDAY + 7, group="g0"), True),
        (day_post("history", "m1", 3, group="g0"), True),
        (day_post("0.0", "m0", 0, group="g0", deleted=True), True),
        (day_post(f"0.{MONDAY + 1}", "m0", MONDAY + 1, group="g0", deleted=True), True),
    ],
)
def test_which_posts_refit_the_model(forum, row, refitted):
    before = forum.vitality.model()
    forum.add_posts([row])
    assert (forum.vitality.model() is not before) == refitted


@pytest.mark.parametrize("add", ["add_members", "add_memberships"])
def test_imported_joins_refit_the_model(forum, tmp_path, add):
    table = tmp_path / "joins.csv"
    table.write_text("member,group,joined_at\nm0,g1,2001-01-01\n")
    before = forum.vitality.model()
    getattr(forum, add)(table)
    assert forum.vitality.model() is not before
