import csv
import json

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.errors import InputError
from peerwell.mentions import measures
from peerwell.mentions.corpus import Corpus, Example, read_corpus
from peerwell.mentions.detection import detect_mentions
from peerwell.mentions.training import Recipe, train

ISSUES = ("asthma", "diabetes", "cancer")
SAYINGS = {
    "author": "I have {} since week {}",
    "relative": "My aunt has {} since week {}",
    "viewpoint": "Research on {} needs money, part {}",
    "none": "Jobs in {} care: {} openings",
}


def write_table(path, rows, header=("text", "label", "issue")):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


@pytest.fixture
def table(tmp_path):
    rows = [(s.format(i, n), o, i) for o, s in SAYINGS.items() for i in ISSUES for n in range(8)]
    return write_table(tmp_path / "labels.csv", rows)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_a_table_is_read_without_its_reposts_or_unlabelled_rows(tmp_path):
    rows = [
        ("Gran has Alzheimers", "Yes", "Alzheimer", "other"),
        ("RT @kim: gran has alzheimers https://example.org", "1", "alzheimer", ""),
        ("@kim gran has alzheimers https://example.org", "1", "alzheimer", ""),
        ("Scurvy in history", "0", "Scurvy", "self"),
        ("Not read yet", "", "", ""),
    ]
    path = write_table(tmp_path / "t.csv", rows, ("Text", "Label", "Condition", "Subject"))
    examples = [
        Example("Gran has Alzheimers", True, "alzheimer's", "other"),
        Example("Scurvy in history", False, "scurvy"),
    ]
    assert read_corpus(path) == Corpus(examples, copies=1, unlabelled=1, withheld=1)


def test_an_exported_table_remembers_which_posts_were_picked_for_doubt(tmp_path):
    rows = [
        ("I have gout", "stratified", 1, "author"),
        ("Gout again", "uncertainty", 1, "relative"),
        ("Gout, perhaps", "uncertainty", 0, "worry"),
    ]
    path = write_table(tmp_path / "t.csv", rows, ("text", "drawn", "label", "option"))
    found = [(each.subject, each.at_random) for each in read_corpus(path).examples]
    assert found == [("self", True), ("other", False), (None, False)]


@pytest.mark.parametrize("label", ["2", "maybe", "other"])
def test_an_unclear_label_is_refused_with_its_row(tmp_path, label):
    with pytest.raises(InputError, match=f"row 2: the label '{label}'"):
        read_corpus(write_table(tmp_path / "t.csv", [("I have gout", label, "")]))


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_a_trained_file_is_a_detector(table, tmp_path, recipe, request):
    if recipe == "paper":
        request.getfixturevalue("spacy_model")
    model = tmp_path / "model.npz"
    report = json.loads(
        run("mentions", "train", table, "--out", model, "--recipe", recipe, "--json")
    )
    assert [row["model"] for row in report["figures"]] == ["trained", "shipped fast", "guessing"]
    assert [row["auprc"][0] for row in report["figures"]][::2] == pytest.approx([1, 0.5])
    assert report["features"][0][1] > 0 > report["features"][-1][1]
    texts = ["I have gout", "My aunt has gout", "Research on gout needs money"]
    assert [found.subject for found in detect_mentions(texts, model)] == ["self", "other", None]
    with pytest.raises(InputError, match="--overwrite"):
        run("mentions", "train", table, "--out", model)


def noise(size, **fields):
    """Labels that can be memorised but not learnt."""
    rng = np.random.default_rng(size)
    return [
        Example(f"asthma w{size}x{n}", bool(rng.random() < 0.3), ISSUES[n % 3], **fields)
        for n in range(size)
    ]


def test_figures_come_from_unseen_posts_drawn_at_random():
    _, report = train(Corpus(noise(150) + noise(40, at_random=False)), Recipe("fast"))
    assert (report.posts, report.measured, report.at_random) == (190, 150, True)
    assert report.figures[0].auprc.value < 0.5


def test_too_few_labels_are_refused():
    with pytest.raises(InputError, match="at least 10 of each"):
        train(Corpus(noise(12)), Recipe("fast"))


def test_measures_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    labels, scores = rng.random(200) < 0.3, rng.integers(9, size=200) / 9
    assert measures.auprc(labels, scores) == pytest.approx(average_precision_score(labels, scores))
    ranked = np.array([True, False, True, False]), np.array([4.0, 3, 2, 1])
    assert measures.precisions(*ranked, np.array([0.5, 1])) == pytest.approx([1, 2 / 3])
