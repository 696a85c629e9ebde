import json
import runpy
import shutil
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import zstandard
from polars.testing import assert_frame_equal
from scipy.stats import fisher_exact, ttest_1samp
from typer.testing import CliRunner

from peerwell import rerun
from peerwell.cli.app import app
from peerwell.errors import InputError
from peerwell.mentions.cohorts import (
    CohortOptions,
    before_and_after,
    build_cohort,
    cohort_summary,
    named_together,
    read_cohort,
)
from peerwell.mentions.cohorts.together import associations
from peerwell.mentions.scan import ScanOptions, output, read_scan, scan_files
from peerwell.sources import ReadOptions
from peerwell.text.pseudonyms import Pseudonyms

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/cohort_change.py"))
OWN = "I was diagnosed with asthma"
START, KEY = date(2023, 1, 1), "k" * 32


def said(author, day, body="Nice day", group="lungs", **more):
    name = f"{author}-{day}"
    return {"id": name, "link_id": f"t3_{name}", "author": author, "subreddit": group,
            "body": body, "created_utc": 1_672_531_200 + 86_400 * day} | more  # fmt: skip


def hashed(name):
    return Pseudonyms(KEY.encode()).of("author", "reddit", name)


@pytest.fixture
def follow(tmp_path):
    """Scans the posts, if any are given, and makes a cohort."""

    def run(posts=None, out="cohort", run_with=None, **options):
        if posts:
            content = "".join(json.dumps(post) + "\n" for post in posts).encode()
            (tmp_path / "RC.zst").write_bytes(zstandard.compress(content))
            (tmp_path / "scan.key").write_text(KEY)
            scan_files(tmp_path / "RC.zst", tmp_path / "scan", ScanOptions(piece_bytes=4000))
        places = (tmp_path / name for name in ("scan", "RC.zst", out))
        return build_cohort(*places, CohortOptions(**options), **(run_with or {}))

    return run


def test_members_are_followed_from_their_first_own_disclosure(follow, tmp_path):
    cohort = follow(
        [
            said("ann", 1, "No fever, but a cough"),
            said("ann", 5, "My mum has asthma"),
            said("ann", 10, OWN),
            said("ann", 11, "Thanks", link_id="t3_ann-10"),
            said("ann", 12, "I stopped taking metformin", "food"),
            said("ann", 40, OWN),
            said("bob", 3, "My mum has asthma"),
            said("cy", 3, "I was diagnosed with gout"),
            said("[deleted]", 4, OWN),
        ],
        issues=["Asthma"],
        matches=0,
    )
    assert cohort.members.select("author", "index_date", "issues", "posts_year_before").rows() == [
        (hashed("ann"), START + timedelta(10), ["asthma"], 2)
    ]
    posts = cohort.posts.sort("day").collect()
    assert posts.select("day", "period", "discloses").rows() == [
        (-9, "before", False),
        (-5, "before", False),
        (0, "index", True),
        (1, "index", False),
        (2, "after", False),
        (30, "after", True),
    ]
    assert {it["name"]: it["negated"] for it in posts["concepts"][0]} == {"Fever": 1, "Cough": 0}
    assert (posts["group"][4], posts["concepts"][4][0]["use"]) == ("food", "stopped")
    scanned = read_scan(tmp_path / "scan")[0].filter(issue="asthma").collect()
    assert len(posts.join(scanned, ["id", "thread"])) == 3
    assert "text" not in posts.columns and not (tmp_path / "cohort/unfinished").exists()
    assert "ann" not in posts.write_json() + json.dumps(cohort.manifest)
    assert len(follow(out="any").members) == 2
    assert "Thanks" in follow(out="words", with_text=True).posts.collect()["text"]


def test_other_authors_are_passed_over_but_not_their_deletions(follow):
    posts = [said("ann", day, "A cough") for day in range(4)] + [said("ann", 9, OWN)]
    posts += [said("zoë", 5, OWN), *(said(f"other{n}", n) for n in range(100))]
    posts += [said("[deleted]", 0, "[removed]", id="ann-0"), said("ann", 1, edited=1_700_000_000)]
    posts += [said("ann", 20, subreddit_type="private")]
    cohort = follow(posts, matches=0)
    found = cohort.posts.filter(period="before").sort("day").collect()
    assert [len(concepts) for concepts in found["concepts"]] == [0, 1, 1]
    assert (len(cohort.members), cohort.manifest["rows"]) == (2, 5)
    assert cohort.manifest["lines_not_parsed"] == 100
    assert 25 < follow(out="half", pool_posts=54).manifest["lines_not_parsed"] < 75


def test_a_closed_account_is_neither_a_member_nor_a_match(tmp_path):
    now = 1_714_564_800_000_000

    def posted(author, text):
        record = {"text": text, "createdAt": "2024-05-01T12:00:00Z"}
        commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "a"}
        return {
            "did": author,
            "time_us": now,
            "kind": "commit",
            "commit": commit | {"record": record},
        }

    def closed(author):
        account = {"active": False, "did": author, "status": "deleted"}
        return {"did": author, "time_us": now + 1, "kind": "account", "account": account}

    texts = {"ann": OWN, "bob": OWN, "cy": "A cough", "di": "A cough"}
    events = [posted(f"did:plc:{name}", text) for name, text in texts.items()]
    events += [closed("did:plc:bob"), closed("did:plc:di")]
    (archive := tmp_path / "sky.jsonl").write_text("".join(json.dumps(it) + "\n" for it in events))
    scan_files(archive, tmp_path / "scan")
    cohort = build_cohort(tmp_path / "scan", archive, tmp_path / "cohort")
    assert (len(cohort.members), len(cohort.comparison), cohort.manifest["rows"]) == (1, 1, 2)


def test_a_match_is_alike_before_the_index_date_whatever_comes_after(follow):
    history = (20, 60, 90)
    posts = [*(said("ann", day) for day in history), said("ann", 100, OWN)]
    for name, group, days in (
        ("twin", "lungs", (*history, 99, *range(101, 140))),
        ("elsewhere", "cars", (*history, 99)),
        ("busy", "lungs", range(20, 100, 4)),
        ("new", "lungs", (99, 101, 102, 103)),
        ("gone", "lungs", (20, 30, 40, 50)),
        ("discloses", "lungs", (*history, 99)),
    ):
        posts += [said(name, day, group=group) for day in days]
    cohort = follow([*posts, said("discloses", 400, OWN, "cars")])
    (match,) = cohort.comparison.to_dicts()
    assert (match["author"], match["member"]) == (hashed("twin"), hashed("ann"))
    assert [match[it] - START for it in ("entry_date", "index_date")] == [
        *map(timedelta, (99, 100))
    ]
    assert (match["posts_year_before"], match["days_since_first_post"]) == (3, 80)
    periods = cohort.posts.filter(role="comparison").collect()["period"]
    assert Counter(periods) == {"before": 3, "index": 1, "after": 39}


def test_only_the_scans_own_key_and_files_will_do(follow, tmp_path):
    first = follow([said("ann", 1, OWN)])
    scan, archive, other = tmp_path / "scan", tmp_path / "RC.zst", tmp_path / "RS.zst"
    shutil.copy(archive, other)
    (tmp_path / "wrong").write_text("w" * 32)
    for files, options, message in (
        (other, {}, "not among these files"),
        ([archive, other], {}, "did not read RS.zst"),
        (archive, {"key_file": tmp_path / "wrong"}, "not this scan's key"),
        (archive, {"key_file": tmp_path / "lost"}, "key is not at"),
        (archive, {"issues": ["astma"]}, "did not look for"),
        (archive, {"issues": ["gout"]}, "there is no cohort"),
        (archive, {"threshold": 0.2}, "0.5 to 1"),
    ):
        with pytest.raises(InputError, match=message):
            build_cohort(scan, files, tmp_path / "new", CohortOptions(**options))
    assert follow().manifest == first.manifest
    with pytest.raises(InputError, match="differs in: matches"):
        follow(matches=1)
    with pytest.raises(InputError, match="holds a cohort"):
        read_scan(first)
    with pytest.raises(InputError, match="no cohort in"):
        read_cohort(scan)


def test_a_table_is_read_as_its_scan_read_it_and_must_not_have_changed(tmp_path):
    table = f"post_id,who,created_at,text\n1,ann,01/02/2024,Hi\n2,ann,03/02/2024,{OWN}\n"
    (file := tmp_path / "posts.csv").write_text(table)
    chosen = ReadOptions({"author": "who"}, date_order="dmy")
    scan_files(file, tmp_path / "scan", ScanOptions(read_options=chosen))
    cohort = build_cohort(tmp_path / "scan", file, tmp_path / "a")
    assert sorted(cohort.posts.collect()["day"]) == [-2, 0]
    file.write_text(table.replace("2,ann", "3,ann"))
    with pytest.raises(InputError, match="have changed"):
        build_cohort(tmp_path / "scan", file, tmp_path / "b")


def crowd(members=12):
    """Everyone has a cough later. Members have a rash too, and two of them had it before."""
    posts = [said("first", 0), said("last", 200)]
    for n in range(members):
        earlier = "A rash" if n < 2 else "No rash"
        posts += [said(f"m{n}", 90, earlier), said(f"m{n}", 100, f"{OWN}. Nausea")]
        posts += [said(f"m{n}", day, "A cough and a rash") for day in range(110, 111 + n)]
        posts += [said(f"m{n}", 130, f"{OWN}. Nausea"), said(f"m{n}", 140 + n, "Hiccups" * (n < 3))]
        posts += [said(f"c{n}", 90), said(f"c{n}", 100), said(f"c{n}", 110, "A cough")]
    return posts


def test_a_stopped_pass_resumes_and_runs_on_dask(follow, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    whole, write = follow(crowd(), "whole"), output.write_piece

    def stop_at_the_third(path, *rest):
        if path.stem.endswith("2"):
            raise KeyboardInterrupt
        write(path, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(output, "write_piece", stop_at_the_third)
        follow()
    assert len(list(tmp_path.glob("cohort/unfinished/*.parquet"))) == 2
    with pytest.raises(InputError, match="unfinished"):
        read_cohort(tmp_path / "cohort")
    with distributed.LocalCluster(
        n_workers=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        resumed = follow(run_with={"scheduler": cluster.scheduler_address})
    assert_frame_equal(resumed.posts.collect(), whole.posts.collect())
    assert_frame_equal(resumed.comparison, whole.comparison)
    assert resumed.manifest == whole.manifest


def test_change_is_a_mean_of_authors_shares_with_small_counts_hidden(follow):
    cohort = follow(crowd(), matches=1)
    report = before_and_after(cohort)
    rows = {row["concept"]: row for row in report.table("change").frame.to_dicts()}
    assert rows.keys() == {"Rash", "Cough"}  # nausea comes only with disclosures; few had hiccups
    later = np.array([(n + 1) / (n + 2) for n in range(12)])
    assert rows["Cough"]["after"] == pytest.approx(later.mean())
    assert rows["Cough"]["difference"] == pytest.approx(later.mean() - 1)
    expected = ttest_1samp(later - (np.arange(12) < 2), 0).confidence_interval()
    assert [rows["Rash"][f"difference_{end}"] for end in ("low", "high")] == pytest.approx(expected)
    assert rows["Rash"]["before"] is rows["Rash"]["after"] is None
    assert "cuts a window" in report.notes[1]
    assert before_and_after(cohort, window=5).table("change").frame.is_empty()
    assert named_together(cohort).table("together").frame.is_empty()
    assert named_together(cohort, period="before", least_authors=99).notes


def test_a_window_is_cut_on_both_sides(follow):
    posts = [said("first", 0)]
    for n in range(5):
        posts += [said(f"m{n}", 10, "A cough"), said(f"m{n}", 95), said(f"m{n}", 100, OWN)]
        posts += [said(f"m{n}", 110, "A cough")]
    table = before_and_after(follow(posts, matches=0)).table("change").frame
    assert table.select("before", "after", "change").rows() == [(0, 1, 1)]


def test_the_summary_hides_what_subtraction_would_give(follow):
    cohort = follow([*crowd(), said("loner", 50, OWN, "cars")], matches=1)
    counts = dict(cohort_summary(cohort).table("authors").frame.rows())
    assert (counts["Members"], counts["Members with a match"]) == ("13", "nearly all")
    assert counts["Comparison authors"] == "hidden"  # one each, so it is the same count
    assert hashed("m1") not in cohort._repr_html_()


def test_odds_ratios_agree_with_statsmodels_and_small_cells_are_hidden():
    tables = pytest.importorskip("statsmodels.stats.contingency_tables")
    cells = {10: [[6, 9], [7, 40]], 1000: [[30, 12], [11, 8]]}
    rows, words = [], []
    for length, table in cells.items():
        for (lacks_first, lacks_second), count in np.ndenumerate(table):
            for _ in range(count):
                words.append((author := f"a{len(words):03}", length))
                rows += [(author, author, "s", "Rash", "symptom")] * (not lacks_first)
                rows += [(f"{author}+", author, "d", "Aspirin", "drug")] * (not lacks_second)
    takers = [*[row[1] for row in rows if row[2] == "s"][:5], words[-1][0]]
    rows += [(author, author, "e", "Warfarin", "drug") for author in takers]  # one with no rash
    named = pl.DataFrame(rows, ["post", "author", "id", "name", "kind"], orient="row")
    authors = pl.DataFrame(words, ["author", "words"], orient="row")
    (found,) = associations(named, authors, ("symptom", "drug"), 5).to_dicts()
    peer = tables.StratifiedTable(list(cells.values()))
    assert (found["drug"], found["name_both"], found["in_one_post"]) == ("Aspirin", 36, 0)
    assert [found[f"odds_ratio{end}"] for end in ("", "_low", "_high")] == pytest.approx(
        [peer.oddsratio_pooled, *peer.oddsratio_pooled_confint()]
    )
    assert len(associations(named, authors, ("symptom", "drug"), 1)) == 2


def test_a_strong_pair_among_few_members_gets_fishers_exact_p():
    authors = pl.DataFrame({"author": [f"a{n:03}" for n in range(300)], "words": 100})
    rows = [(it, it, "s", "Rash", "symptom") for it in authors["author"][:14]]
    rows += [(it, it, "d", "Aspirin", "drug") for it in authors["author"][:9]]
    named = pl.DataFrame(rows, ["post", "author", "id", "name", "kind"], orient="row")
    [q] = associations(named, authors, ("symptom", "drug"), 5)["q"]
    assert q == pytest.approx(
        2 * fisher_exact([[9, 5], [0, 286]], "greater").pvalue, rel=1e-6, abs=0
    )


def test_a_planted_change_is_found_and_none_is_invented(tmp_path):
    cohort = SIMULATION["cohort_of"](SIMULATION["archive"](0, 700, rise=0.15), tmp_path)
    change = before_and_after(cohort).table("change").frame
    assert len(change) > 25 and change.filter(pl.col("q") < 0.05)["concept"].to_list() == [
        "Dizziness"
    ]
    assert change["difference_low"][0] < 0.15 < change["difference_high"][0]
    balance = cohort_summary(cohort).table("balance").frame
    assert balance["standardised_difference"].head(3).abs().max() < 0.2


def test_the_commands(follow, tmp_path, monkeypatch):
    follow(crowd())
    monkeypatch.chdir(tmp_path)

    def run(line):
        return CliRunner().invoke(app, ["cohorts", *line.split()], catch_exceptions=False).stdout

    assert "Members with a match" in run("build scan RC.zst --out own --issue asthma --matches 1")
    assert json.loads(run("change own --json"))["change"][0]["kind"] == "symptom"
    assert "Rash" in run("change own --no-compare --window 30")
    assert "out of 12" in run("together own --kinds symptom symptom --period after")
    pytest.importorskip("vl_convert")
    run("summary own --out saved")
    assert {"balance.tex", "manifest.json"} <= {file.name for file in Path("saved").iterdir()}
    for name, report in (("a", named_together("own")), ("b", before_and_after("own", window=30))):
        assert rerun(report.save(name)).same_results


def test_the_matches_of_a_few_members_are_not_counted(follow):
    others = [said(f"o{n}", 50) for n in range(8)]
    cohort = follow([said("m1", 50, OWN), said("m2", 50, OWN), *others])
    counts = dict(cohort_summary(cohort).table("authors").frame.rows())
    assert (len(cohort.comparison), counts["Comparison authors"]) == (6, "hidden")
