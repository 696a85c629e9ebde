from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.errors import InputError, NotFoundError
from peerwell.jobs.schedule import Schedule
from peerwell.safety.alerts.digest import rising_in_words
from peerwell.themes.bursts import find_bursts
from peerwell.themes.facade import Subjects
from peerwell.themes.naming import Handles
from peerwell.themes.saved import count_rising
from peerwell.themes.threads import Threads, unit

DAY = 86_400


def test_a_wave_is_the_one_rising_theme_and_comes_first(community, forum, wave):
    first, *others = community.themes()
    assert (first.name, first.rising, set(first.threads)) == ("Insulin shortage", True, set(wave))
    assert (first.history, first.answered, len(first.typical)) == ([0] * 12 + [14], 0, 3)
    assert not any(theme.rising for theme in others)
    assert {theme.name.lower() for theme in others} >= set(forum.steady)
    assert rising_in_words(count_rising(community.database), "https://a.example") == (
        "\n1 subject is rising: https://a.example/themes"
    )


def test_rising_subjects_are_found_for_any_dates(community, forum):
    forum.fill()
    forum.add(forum.new, np.linspace(100, 120, 14))
    since, until = forum.end - timedelta(125), forum.end - timedelta(95)
    [concern] = community.subjects.rising(since, until)
    assert (concern.name, concern.threads, concern.before) == ("Insulin shortage", 14, 0)
    assert community.subjects.rising(until, forum.end) == []
    with pytest.raises(InputError):
        community.subjects.rising(until, since)


def test_one_member_cannot_make_a_subject_rise(community, forum):
    forum.fill()
    forum.add(forum.new, np.linspace(0, 20, 30), author="keen")
    assert [theme.rising for theme in community.themes()].count(True) == 0


def test_a_growing_forum_is_no_rising_subject():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(20, 32))[rng.integers(20, size=1000)] + rng.normal(size=(1000, 32))
    rows, times = np.arange(1000), -365 * DAY * rng.random(1000) ** 3
    assert find_bursts(Threads(rows, rows, rows, times, unit(vectors)), -28 * DAY, 0) == []


def test_choices_outlast_new_posts_and_a_lost_cache(community, forum, wave):
    rising, steady, *_ = community.themes()
    community.subjects.rename(rising.id, " Supply  problems ")
    community.subjects.hide(steady.id)
    forum.add(forum.new, [1, 2])
    (community.folder / "models" / "themes.npz").write_bytes(b"damaged")
    first, *others = community.themes()
    assert (first.id, first.name, len(first.threads)) == (rising.id, "Supply problems", 16)
    assert steady.id not in {theme.id for theme in others}
    assert steady.id in {theme.id for theme in community.subjects.themes(hidden=True)}
    community.subjects.hide(rising.id)
    assert count_rising(community.database) == 0
    assert community.subjects.rising(forum.end - timedelta(28), forum.end) == []
    with pytest.raises(InputError):
        community.subjects.rename(rising.id, "x" * 81)
    with pytest.raises(NotFoundError):
        community.subjects.hide(10**30)


def test_a_wide_rise_is_reported_as_the_themes_that_it_holds(community, forum, monkeypatch):
    """As when a board opens, and one burst covers several themes."""
    forum.fill()
    waves = forum.add(forum.new, np.linspace(0, 20, 30))
    [rising, *_] = community.themes()
    halves = [
        replace(rising, name="Pens", threads=waves[:20], hidden=True),
        replace(rising, id=0, name="Vials", threads=waves[20:]),
    ]
    monkeypatch.setattr(Subjects, "themes", lambda _, hidden: halves)
    [concern] = community.subjects.rising(forum.end - timedelta(30), forum.end)
    assert (concern.name, concern.members) == ("Vials", 10)


def test_a_report_counts_what_came_after_the_fit_and_keeps_namesakes_apart(community, forum, wave):
    forum.add(forum.steady[0], np.linspace(0, 20, 30))
    for theme in community.themes()[:2]:
        community.subjects.rename(theme.id, "Supplies")
    forum.add(forum.new, np.linspace(0, 3, 10))
    concerns = community.subjects.rising(forum.end - timedelta(28), forum.end)
    assert [(it.name, it.members) for it in concerns] == [("Supplies", 24), ("Supplies", 32)]


def test_threads_that_go_after_a_fit_give_no_count_title_or_name(community, wave):
    community.themes()
    community.erase(f"by-{wave[0]}")
    assert set(community.subjects.themes()[0].threads) == set(wave[1:])
    assert "insulin" in repr(community.subjects.most_asked())
    community.database.write(
        "INSERT INTO group_access (group_id, restricted, as_of) VALUES ('supplies', 1, 0)"
    )
    shown = repr([community.subjects.themes(), community.subjects.most_asked()]).lower()
    assert "foot care" in shown
    assert "insulin" not in shown
    assert b"shortage" not in (community.folder / "models" / "themes.npz").read_bytes()


def test_a_page_on_the_subject_is_not_said_to_answer_a_question(community, wave):
    hit = SimpleNamespace(score=0.5)

    def pages(title, loosely):
        return [hit] if "foot" in title or (loosely and "insulin" in title) else []

    community.themes()
    asked = Subjects(community.database, pages).most_asked()
    found = {it.title.split()[2]: (it.page, it.related) for it in asked}
    assert [found[it] for it in ("foot", "insulin", "soup")] == [
        (hit, None),
        (None, hit),
        (None, None),
    ]


def test_no_theme_is_named_after_a_member(community, forum, wave):
    forum.add("foot care", [50], author="Shortage")
    assert community.themes()[0].name == "Insulin"
    handles = Handles(["Ada Quill", "sugar_dad"])
    named = ["Ada’s update", "news of ada quill", "Sugar_Dad", "blood sugar"]
    assert list(map(handles.are_in, named)) == [True, True, True, False]


def test_each_state_before_there_are_themes(community, forum):
    def state():
        return community.subjects.status().state, Schedule(community)._themes_due()

    assert (community.themes(), state()) == ([], ("empty", False))
    forum.add("foot care", range(5))
    assert (community.themes(), state()) == ([], ("small", False))
    forum.add("foot care", range(40), vectors=False)
    assert (community.themes(), state()) == ([], ("embedding", False))
    forum.add("foot care", [0])
    assert state() == ("ready", True)
    assert community.themes()
    assert state() == ("ready", False)


def test_the_command_lists_themes_and_questions(community, wave):
    def run(*options):
        return CliRunner().invoke(app, ["-w", str(community.folder), "themes", *options]).output

    assert "Insulin shortage" in run()
    assert "What about" in run("--asked")
