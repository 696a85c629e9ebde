import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import hstack
from sklearn.linear_model import LogisticRegression

import peerwell
from peerwell.classify.classifiers import Rows, fit_classifier, load_classifiers, save_classifiers
from peerwell.classify.hashing import hash_words
from peerwell.errors import InputError, ModelUnavailableError
from peerwell.mentions import features
from peerwell.mentions.detection import SHIPPED_FOLDER, featurize, fit_features, load_detector

FILLER = "The bus was late and the shops were shut, so the afternoon went on errands. " * 40
ISSUES = ["asthma", "gout", "lupus", "eczema", "migraine", "diabetes"]
# One community's slang, which the shipped models have never met.
SLANG = [f"{word} with {issue}" for word in ("zonked", "blorped") for issue in ISSUES]
SLANG_LABELS = [1] * 6 + [0] * 6


@pytest.fixture(params=["fast", "accurate"])
def detector(request):
    if request.param == "accurate":
        request.getfixturevalue("embedding_model")
    return load_detector(request.param)


def test_tells_self_from_other_from_neither(detector):
    expected = {
        "I was diagnosed with lupus in March and I am still tired": "self",
        "My aunt has had diabetes for ten years": "other",
        "Study finds that coffee may lower the risk of stroke": None,
        "That jump scare nearly gave me a heart attack lol": None,
        "the scan is negative for stroke": None,
        "so scared this might turn out to be shingles": None,
        "I was diagnosed with achalasia two years ago": "self",
        "My sister was diagnosed with achalasia": "other",
        "The library opens at nine": None,
        "": None,
    }
    found = detector.detect(list(expected))
    assert dict(zip(expected, (m.subject for m in found), strict=True)) == expected
    assert all(m.is_personal == (m.subject is not None) == (m.probability >= 0.5) for m in found)
    assert detector.detect([]) == []


def test_judges_each_issue_of_a_post_apart(detector):
    text = "I have had asthma since I was six. My father was diagnosed with cancer."
    asthma, cancer, whole = detector.detect([text] * 3, ["asthma", "cancer", None])
    assert (asthma.subject, cancer.subject) == ("self", "other")
    assert (asthma.issues, whole.issues) == (("asthma",), ("asthma", "cancer"))


def test_one_sentence_can_own_one_issue_and_deny_another(detector):
    (found,) = detector.detect(["I had covid twice but never got long covid"])
    subjects = {issue: verdict.subject for issue, verdict in found.verdicts.items()}
    assert subjects == {"covid": "self", "long covid": None}
    assert found[:3] == found.verdicts["covid"]


def test_tells_the_use_of_a_drug_from_talk_of_it(detector):
    expected = {
        "I've been on Ozempic for six months": "self",
        "My aunt takes Ozempic": "other",
        "I am thinking about starting Ozempic": None,
        "Does Ozempic work?": None,
        "Ozempic sales doubled, the company says": None,
        "Buy cheap Ozempic here": None,
    }
    found = [mention.verdicts["glp-1 drugs"].subject for mention in detector.detect(list(expected))]
    assert dict(zip(expected, found, strict=True)) == expected


def test_named_issues_take_the_lexicons_place():
    texts = ["I have asthma", "I was diagnosed with POTS"]
    unnamed, named = peerwell.detect_mentions(texts, "fast", issues=["POTS"])
    assert not unnamed.is_personal and not unnamed.verdicts
    assert named.verdicts["pots"].subject == "self"


@pytest.mark.parametrize("change", [{"format": 1}, {"encoder": "another adapter"}])
def test_refuses_a_model_that_read_other_features(tmp_path, change):
    manifest, heads = load_classifiers(SHIPPED_FOLDER / "accurate.npz")
    save_classifiers(tmp_path / "old.npz", manifest | change, heads)
    with pytest.raises(InputError, match=r"another version.*Train it again"):
        load_detector(tmp_path / "old.npz")


def test_odd_texts_do_not_disturb_their_neighbours():
    odd = ["START TERM END", "\ud83d gout", "gout" + "x" * 900, "@gout http://gout", "\n", "gout"]
    fast = load_detector("fast")
    alone = [fast.detect([text])[0].probability for text in odd]
    assert [mention.probability for mention in fast.detect(odd)] == pytest.approx(alone, abs=1e-5)


def test_finds_a_disclosure_deep_in_a_long_post(detector):
    news = f"Researchers say that asthma is more common in cities. {FILLER}"
    disclosure = "I was diagnosed with asthma last year and my inhaler barely helps. "
    plain, told = detector.detect([news, news + disclosure + FILLER])
    assert not plain.is_personal
    assert told.subject == "self"


def test_an_issue_outside_the_lexicon_is_found_by_name(detector):
    text = "I have had asthma since I was six. My father was diagnosed with pellagra."
    found = detector.detect([text] * 2, ["asthma", "pellagra"])
    assert [mention.subject for mention in found] == ["self", "other"]


def test_a_score_does_not_depend_on_the_batch(detector):
    alone, together = (
        detector.detect(["My gout is back"]),
        detector.detect(["My gout is back", FILLER]),
    )
    assert alone[0].probability == pytest.approx(together[0].probability, abs=1e-5)


@pytest.mark.parametrize("texts", ["I have asthma", ["fine", None]])
def test_refuses_what_is_not_a_list_of_texts(texts):
    with pytest.raises(InputError, match="string"):
        peerwell.detect_mentions(texts, model="fast")


def test_accurate_names_fast_when_its_model_is_missing(monkeypatch, tmp_path):
    monkeypatch.setattr(features, "MINILM", str(tmp_path))
    features.embedder.cache_clear()
    with pytest.raises(ModelUnavailableError, match="`fast`"):
        peerwell.detect_mentions(["I have asthma"])


def test_a_few_labels_adjust_the_shipped_model():
    shipped = load_detector("fast")
    tuned = fit_features("fast", featurize("fast", SLANG), SLANG_LABELS, from_shipped=True)
    found = tuned.detect(["zonked with flu", "blorped with flu", "My mum has had gout for years"])
    assert [mention.is_personal for mention in found] == [True, False, True]
    assert found[2].subject == "other"
    assert tuned.fingerprint != shipped.fingerprint == load_detector("fast").fingerprint


def test_a_trained_model_names_its_features_but_its_file_does_not(tmp_path):
    trained = fit_features("fast", featurize("fast", SLANG), SLANG_LABELS)
    (best, up), (worst, down) = trained.informative_features(SLANG, count=1)
    assert "zonked" in best and "blorped" in worst and up > 0 > down
    trained.save(tmp_path / "ours")
    assert b"zonked" not in b"".join(a.tobytes() for a in np.load(tmp_path / "ours").values())
    loaded = load_detector(tmp_path / "ours")
    assert loaded.fingerprint == trained.fingerprint
    assert [mention.is_personal for mention in loaded.detect(SLANG)] == SLANG_LABELS


def test_features_computed_once_can_be_split():
    rows, labels = featurize("fast", SLANG), np.array(SLANG_LABELS)
    train = np.arange(len(labels)) % 2 == 0
    scores = fit_features("fast", rows[train], labels[train]).personal.probabilities(rows[~train])
    assert list(scores > 0.5) == list(labels[~train])


@pytest.mark.parametrize("labels", [[1] * 12, [1, 0], ["yes", "no"] * 6])
def test_refuses_labels_that_cannot_train(labels):
    with pytest.raises(InputError, match="label"):
        fit_features("fast", featurize("fast", SLANG), labels)


def test_refuses_files_that_are_not_mention_models(tmp_path):
    (tmp_path / "notes.txt").write_text("not a model")
    np.savez(tmp_path / "other.npz", manifest=np.frombuffer(b"{}", np.uint8))
    for name in ("notes.txt", "other.npz", "absent.npz"):
        with pytest.raises(InputError, match=name):
            load_detector(tmp_path / name)


def test_the_classifier_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    hashed = hash_words([" ".join(map(str, random.integers(30, size=5))) for _ in range(300)])
    rows = Rows(hashed, random.normal(size=(300, 3)))
    labels = rows.dense[:, 0] + random.normal(size=300) > 0.5
    importance = random.uniform(0.5, 2, 300)
    ours = fit_classifier(rows, labels, penalty=0.5, importance=importance)
    matrix = hstack([hashed[:, np.unique(hashed.indices)], rows.dense]).toarray()
    theirs = LogisticRegression(C=2, tol=1e-8).fit(matrix, labels, importance)
    assert ours.probabilities(rows) == pytest.approx(theirs.predict_proba(matrix)[:, 1], abs=0.01)


def test_fast_loads_no_heavy_library():
    script = (
        "import sys, peerwell; peerwell.detect_mentions(['I have gout'], 'fast');"
        "print({'sklearn', 'onnxruntime', 'numba', 'scipy.optimize'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
