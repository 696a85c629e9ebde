import json

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import peerwell
from peerwell import evaluate_mentions
from peerwell.cli.app import app
from peerwell.errors import InputError
from peerwell.labelling import Candidate
from peerwell.research.carry_over import designs
from peerwell.research.carry_over.pool import Pool

ISSUES = ("asthma", "diabetes", "cancer")
ANSWERS = ["first", "second", "third"]


def written(folder, rows, header=("text", "label", "issue")):
    pl.DataFrame(rows, header, orient="row").write_csv(folder / "labels.csv")
    return folder / "labels.csv"


def disputes():
    """Simulated labellers. They split on each fourth post, which reads as personal."""
    given = [
        ("cueyes", "author", "relative", None),
        ("cueno", "worry", "none", None),
        ("cueno", "none", "none", None),
        ("cueyes", "none", "author", "author"),
        ("cueyes", "author", "author", None),
        ("cueno", "none", "none", None),
        ("cueno", "none", "none", None),
        ("cueyes", "author", "none", "worry"),
    ]
    return [
        (f"{issue} w{issue}{n} {given[n % 8][0]}", issue, *given[n % 8][1:])
        for issue in ISSUES
        for n in range(64)
    ]


@pytest.fixture(scope="module")
def disputed(tmp_path_factory):
    return written(tmp_path_factory.mktemp("labels"), disputes(), ["text", "issue", *ANSWERS])


@pytest.fixture(scope="module")
def found(disputed):
    return evaluate_mentions(disputed, answers=ANSWERS, splits=3)


def test_a_cue_of_one_issue_helps_only_designs_that_have_seen_it(tmp_path):
    rows = [
        (f"{issue} w{issue}{n} c{issue}{n % 3 == 0}", int(n % 3 == 0), issue)
        for issue, size in zip(ISSUES, (60, 90, 120), strict=True)
        for n in range(size)
    ]
    found = evaluate_mentions(written(tmp_path, rows), splits=4)
    assert found.training_size == 48
    by_design = {name: [] for name in designs.DESIGNS}
    for row in found.results:
        by_design[row.design].append(row.auprc.value)
    assert [len(areas) for areas in by_design.values()] == [3, 3, 3, 6, 3]
    assert min(by_design["HOC-1"] + by_design["HOC-N+"]) > 0.95
    assert np.mean(by_design["HEC-1"] + by_design["HEC-N"]) < 0.55
    assert found.conflicts is None and "no post has two answers" in found.notes[-1]


def test_a_mixture_wins_where_each_issue_teaches_half_the_cues(tmp_path):
    cues = {"asthma": ["north"], "cancer": ["south"], "gout": ["north", "south"]}
    cues["lupus"] = cues["gout"]
    sizes = {"asthma": 60, "cancer": 60, "gout": 180, "lupus": 30}
    rows = [
        (f"w{issue}{n} {cues[issue][n % len(cues[issue])]}{n % 3 == 0}", int(n % 3 == 0), issue)
        for issue, size in sizes.items()
        for n in range(size)
    ]
    table = written(tmp_path, rows)
    found = evaluate_mentions(table, learn_from=["Asthma", "cancer"], splits=3, per_issue=90)
    assert [it.trained_on for it in found.mixtures.each] == ["asthma", "cancer", "asthma + cancer"]
    assert found.mixtures.training_size == 48
    assert found.mixtures.tested == 90 + 15  # six to one, as in the table
    single, both = found.mixtures.means
    assert single.auprc.value < 0.9 and both.auprc.value > 0.97
    assert both.gain.value == pytest.approx(both.auprc.value - single.auprc.value)


def test_conflicts_count_as_each_set_has_them(found):
    gold, positive, negative, broken = found.conflicts.sets
    assert [gold.auprc.value, positive.auprc.value] == pytest.approx([1, 1])
    assert negative.auprc.value < broken.auprc.value < 1
    assert gold.posts + found.conflicts.conflicts == positive.posts == broken.posts == 64 + 2 * 13
    assert positive.guessing - negative.guessing == pytest.approx(found.conflicts.conflicts / 90)
    assert found.conflicts.positive_by_model == 1
    assert found.conflicts.positive_by_labeller == pytest.approx(0.5, abs=0.2)


def test_no_conflict_or_test_post_is_learnt_from(disputed, monkeypatch):
    from peerwell.research.carry_over import conflicts, study

    learnt, scores = [], Pool.scores

    def watched(pool, teachers, *rest):
        monkeypatch.setattr(Pool, "scores", lambda *it: learnt.extend(it[1]) or scores(*it))
        conflicts.evaluate_conflicts(pool, teachers, *rest)
        assert pool.held["gold"][learnt].all()
        assert not set(learnt) & set(conflicts._set_aside(pool, teachers))
        assert {pool.posts.examples[place].issue for place in learnt} == set(teachers)

    monkeypatch.setattr(study, "evaluate_conflicts", watched)
    evaluate_mentions(disputed, answers=ANSWERS, splits=3)
    assert learnt


def test_a_project_gives_the_sets_that_its_table_gives(found, tmp_path):
    answers = {text: given for text, _, *given in disputes()}
    with peerwell.Community(tmp_path / "w") as community:
        labelling = community.labelling
        labelling.create("p", [Candidate(text, text, issue) for text, issue, *_ in disputes()])
        items = labelling.unfinished("p")
        rows = [
            (item, labeller, answer)
            for item, text in items["item", "text"].rows()
            for labeller, answer in zip(ANSWERS, answers[text], strict=True)
            if answer
        ]
        labelling.import_answers("p", written(tmp_path, rows, ["item", "labeller", "answer"]))
        ours = evaluate_mentions(community, project="p", splits=3)
    assert ours.base_rates == found.base_rates == dict.fromkeys(sorted(ISSUES), 3 / 8)
    assert ours.conflicts.conflicts == ours.conflicts.settled > 15
    assert "cueyes" not in ours.manifest.to_json()


def test_the_result_has_a_table_and_a_figure_for_each_experiment(found):
    assert found.table("conflicts").frame["AUPRC"][2] == found.conflicts.sets[2].auprc.value
    assert found.table("mixtures").frame["issues"].to_list() == [1, 1, 2, 1, 2]
    lines = {point["by"] for point in found.figure("conflicts").spec["data"]["values"]}
    assert lines == {"gold", "tie-break", "conflict-as-positive", "conflict-as-negative"}


def test_it_runs_again_from_its_manifest(found, disputed):
    assert peerwell.rerun(found.exhibits().record(), labels=disputed).same_results


def test_the_test_is_t_only_for_normal_figures():
    normal = np.random.default_rng(0).normal(size=30)
    assert designs.compare(normal, normal + 3) == ("t", pytest.approx(0, abs=1e-6))
    assert designs.compare(normal, np.exp(3 * normal))[0] == "KS"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"answers": ["first"]}, "two different columns"),
        ({"answers": ["first", "fourth"]}, "fourth"),
        ({"learn_from": ["asthma"]}, "2 to 6"),
        ({"learn_from": ["asthma", "gout"]}, "learn from 'gout'"),
        ({"per_issue": 20}, "two issues"),
        ({"splits": 1}, "splits"),
        ({"project": "p"}, "either a table"),
    ],
)
def test_bad_input_names_its_cause(disputed, given, cause):
    with pytest.raises(InputError, match=cause):
        evaluate_mentions(disputed, **{"answers": ANSWERS} | given)


def test_the_command_prints_and_draws_every_experiment(disputed, tmp_path):
    words = ["evaluate", "mentions", str(disputed), "--splits", "3"]
    words += ["--answers", "first", "--answers", "second"]
    shown = CliRunner().invoke(app, [*words, "--charts", str(tmp_path / "c.html")]).stdout
    assert all(name in shown for name in (*designs.DESIGNS, "any 2", "conflict-as-negative"))
    assert "Learning curve" in (tmp_path / "c.html").read_text("utf-8")
    given = json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)
    assert given["splits"] == 3 and given["conflicts"]["settled"] == 0
