import json
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from builders import at, day_post, post
from typer.testing import CliRunner

import peerwell
from peerwell.cli.app import app
from peerwell.errors import InputError
from peerwell.reporting import chance
from peerwell.reporting.periods import Period, chosen_period
from peerwell.reporting.values import count_value, share_value
from peerwell.vitality.shares import Share

MAY = "2024-05-01", "2024-05-30"  # days 121 to 150, after April's 91 to 120
ENDS = [day_post("first", "founder", 0, text="Hello"), day_post("last", "founder", 200)]


def threads(name, count, day, replied=0, hours=2.0, **columns):
    rows = []
    for n in range(count):
        id_, opened = f"{name}{n}", 24 * day + n / 7
        rows.append(post(id_, f"zq{id_}", opened, text="zqwords", **columns))
        if n < replied:
            rows.append(post(f"r{id_}", f"helper{n % 9}", opened + hours, id_, **columns))
    return rows


@pytest.fixture(scope="module")
def forum(tmp_path_factory):
    with peerwell.Community(tmp_path_factory.mktemp("report")) as community:
        community.add_posts(
            [
                *ENDS,
                *threads("a", 40, 95, replied=10, hours=5, group="Fading"),
                *threads("b", 40, 125, replied=34, group="Growing"),
                *threads("c", 8, 126, group="Next smallest"),
                *threads("d", 2, 127, group="Tiny"),
            ]
        )
        yield community


def test_figures_stand_beside_the_period_before(forum):
    report = forum.report(*MAY)
    assert report.before == Period(date(2024, 4, 1), date(2024, 4, 30))
    helped, answered, wait = (report.figures[it] for it in ("helped", "answered", "wait"))
    assert (helped.now.number, helped.before.number) == (34, 10)
    assert (answered.now.count, answered.now.of, answered.change) == (34, 50, "higher")
    assert (wait.now.text, wait.before.text) == ("2 hours", "not known")
    assert report.figures["members"].change == "no clear change"
    summary = " ".join(report.summary)
    assert "within a day rose from 25% to 68%" in summary
    assert "members who posted" not in summary
    assert report.fallen == ["Fading"]
    assert "zq" not in repr(report)


def test_the_totals_do_not_give_away_a_tiny_group(forum):
    shown = {group.name: group.now for group in forum.report(*MAY).groups}
    assert shown == {"Fading": (0, 0), "Growing": (49, 74), "Next smallest": None}


def test_a_post_in_no_group_hides_no_group(community):
    community.add_posts(
        [*ENDS, *threads("a", 12, 125, group="Big"), *threads("b", 1, 126, group="")]
    )
    assert [group.now for group in community.report(*MAY).groups] == [(12, 12)]


def test_dates_are_cut_to_the_posts(forum):
    late = forum.report("2024-07-01", "2024-12-31")
    assert (late.period.until, late.before.days) == (date(2024, 7, 19), 19)
    assert "end on 19 Jul 2024" in late.notes[0]
    early = forum.report("2024-02-01", "2024-06-30")
    assert "too late to cover the period before" in early.notes[0]
    assert {(it.before, it.change) for it in early.figures.values()} == {(None, "not compared")}
    assert forum.report("2020-01-01", "2024-06-30").period.since == date(2024, 1, 1)
    for dates in ("2020-01-01", "2020-02-01"), ("2025-01-01", None):
        assert "holds no posts for these dates" in forum.report(*dates).summary[0]


def test_the_command_prints_and_writes(forum, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, ["-w", str(forum.folder), "report", *arguments])

    dates, file = ["--since", MAY[0], "--until", MAY[1]], tmp_path / "report.html"
    assert "34 people were helped" in run(*dates, "--html", str(file)).stdout
    assert "34 people were helped" in file.read_text("utf-8")
    assert "--overwrite" in str(run("--html", str(file)).exception)
    assert json.loads(run("--last", "quarter", "--json").stdout)["period"]["until"] == "2024-06-30"


def test_bots_the_opener_and_withheld_posts_give_no_reply(community):
    rows = threads("t", 20, 125.001, replied=11)
    for n in range(20):
        opened = 24 * 125.001 + n / 7
        rows += [post(f"bot{n}", "bot", opened + 0.001, f"t{n}")]
        rows += [post(f"self{n}", f"zqt{n}", opened + 1, f"t{n}")]
    community.add_posts([*ENDS, *rows])
    community.safety.flag_missed("rt0", "selling", "a moderator")
    report = community.report(*MAY)
    assert report.figures["helped"].now.number == report.figures["answered"].now.count == 10
    assert report.figures["posts"].now.number == 51
    assert "taken for a bot" in report.notes[0]


def test_the_too_recent_are_set_apart(community):
    returns = [day_post(f"again{n}", f"zqold{n}", 103, thread="first") for n in range(6)]
    recent = threads("new", 7, 140, replied=7, hours=0.5)
    community.add_posts([ENDS[0], *threads("old", 12, 100), *returns, *recent])
    figures = community.report("2024-04-01").figures
    answered, returned = figures["answered"].now, figures["returned"].now
    assert (answered.count, answered.of, answered.too_recent) == (0, 12, 7)
    assert (returned.count, returned.of, returned.too_recent) == (6, 12, 14)


def test_days_are_those_of_the_sites_time_zone(community):
    community.add_posts([*ENDS, *threads("t", 6, 120.9)])  # 30 April, from 21:36 UTC
    assert community.report(*MAY).figures["posts"].now.number == 0
    community.configure(digest_timezone="Australia/Sydney")
    assert community.report(*MAY).figures["posts"].now.number == 6


def test_flags_are_timed_only_since_peerwell_came_into_use(community):
    community.add_posts([*ENDS, *threads("old", 5, 122), *threads("t", 6, 130)])
    for name, count, day in ("old", 5, 129), ("t", 6, 130):
        for n in range(count):
            flag = community.safety.flag_missed(f"{name}{n}", "crisis", "a moderator")
            community.safety.decide(flag.id, "handled", "a moderator")
            decided = at(24 * day + n / 7 + 0.51).timestamp()
            sql = "UPDATE flag_decisions SET at = ? WHERE post_id = ?"
            community.database.write(sql, [decided, f"{name}{n}"])
    figures = community.report(*MAY).figures
    assert figures["urgent"].now.number == figures["handled"].now.count == 11
    assert figures["handling"].now.text == "30 minutes"


def test_a_request_counts_if_the_member_asked_soon_replies(community):
    slow = threads("slow", 5, 126, replied=5, hours=100)
    community.add_posts([*ENDS, *threads("t", 7, 125, replied=6), *slow])
    for name, count, day in ("t", 7, 125), ("slow", 5, 126):
        for n in range(count):
            row = [f"{name}{n}", f"helper{n}", at(24 * day + n / 7 + 1).timestamp()]
            community.database.write("INSERT INTO help_requests VALUES (?, ?, ?, '')", row)
    requests = community.report(*MAY).figures["requests"].now
    assert (requests.count, requests.of) == (6, 12)


def test_an_export_without_replies_does_not_say_that_nobody_was_helped(community):
    community.add_posts([*ENDS, *threads("t", 12, 125, group="Private matters")])
    assert community.report(*MAY).figures["helped"].now.text == "not known"
    assert len(community.report(*MAY).groups) == 1
    community.feedback.mark_sensitive("Private matters")
    assert not community.report(*MAY).groups


def test_rising_concerns_are_asked_for_by_the_reports_dates(forum, monkeypatch):
    assert forum.report(*MAY).rising_unknown.startswith("Not known")
    asked = []
    found = [SimpleNamespace(name=name, members=n) for name, n in (("Shortage", 9), ("Rare", 4))]
    monkeypatch.setattr(forum.subjects, "status", lambda: SimpleNamespace(state="ready"))
    monkeypatch.setattr(forum.subjects, "rising", lambda *dates: asked.extend(dates) or found)
    report = forum.report(*MAY)
    assert asked == [datetime(2024, 5, 1, tzinfo=UTC), datetime(2024, 5, 31, tzinfo=UTC)]
    assert [(it.name, it.members) for it in report.rising] == [("Shortage", 9)]
    assert "“Shortage”" in report.summary[-1]


def test_no_small_side_of_a_share_can_be_worked_out():
    splits = {}
    for of in range(1, 30):
        for count in range(of + 1):
            splits.setdefault(share_value(Share(count, of, 0), ""), []).append((count, of - count))
    for possible in splits.values():
        assert len(possible) >= 4 or not any(0 < n < 5 for split in possible for n in split)
    assert share_value(Share(8, 8, 0), "").text == "100%"
    assert count_value(23, share_value(Share(10, 20, 0), "")).number is None


def test_bursts_of_posts_are_seldom_taken_for_change():
    random = np.random.default_rng(0)

    def posts(name, members):
        sizes = random.zipf(2.0, random.poisson(members)).clip(max=200)
        return pl.DataFrame({"member": np.repeat(np.arange(len(sizes)) + name, sizes)})

    def claims(members):
        luck = [chance.of_counts(posts(0, members), posts(10**6, 80), 1) for _ in range(150)]
        return np.mean(np.array(luck) < 0.05)

    assert claims(80) < 0.08
    assert claims(320) > 0.7


@pytest.mark.parametrize(
    ("last", "since", "until"),
    [
        ("month", date(2024, 2, 1), date(2024, 2, 29)),
        ("quarter", date(2023, 10, 1), date(2023, 12, 31)),
        ("year", date(2023, 1, 1), date(2023, 12, 31)),
        (None, date(2024, 3, 15) - timedelta(29), date(2024, 3, 15)),
    ],
)
def test_quick_choices_are_whole_calendar_periods(last, since, until):
    assert chosen_period(None, None, last, date(2024, 3, 15)) == Period(since, until)


@pytest.mark.parametrize(
    "given",
    [
        ("2024-02-30", None, None),
        ("2024-03-02", "2024-03-01", None),
        ("0001-01-01", None, None),
        (None, None, "week"),
        ("2024-03-01", None, "year"),
    ],
)
def test_bad_dates_are_refused(given):
    with pytest.raises(InputError):
        chosen_period(*given, date(2024, 3, 15))
