import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from peerwell.errors import ModelUnavailableError
from peerwell.mentions import paper_model
from peerwell.mentions.grammar import MODEL_VARIABLE, grammar_features, load_parser
from peerwell.mentions.lexicon import Lexicon


def features(text, issue=None):
    return grammar_features([(text, issue)], Lexicon.shipped())[0]


def test_the_four_kinds_of_feature(spacy_model):
    found = features("@pat_77 My sisters had asthma badly!! 😢 #wheezing https://example.org/pat")
    assert {"my", "sister", "have", "dobj_have_diagnosis", "😢"} <= set(found)
    assert {"<link>", "<handle>", "<hashtag>"} <= set(found)
    assert found.count("!") == 2
    assert [name for name in found if "pat" in name or name == "badly"] == []


def test_a_term_of_several_words_or_outside_the_lexicon_is_masked_as_one(spacy_model):
    for found in features("I have high blood pressure"), features("I have scurvy", "scurvy"):
        assert [name for name in found if "_" in name] == ["dobj_have_diagnosis"]


def test_a_missing_model_says_how_to_get_it(spacy_model, monkeypatch, tmp_path):
    monkeypatch.setenv(MODEL_VARIABLE, str(tmp_path))
    with pytest.raises(ModelUnavailableError, match="spacy download"):
        load_parser()


def planted(size=600):
    rng = np.random.default_rng(0)
    labels = rng.random(size) < 0.3
    chances = {True: [0.4, 0.1, 0.25, 0.25], False: [0.1, 0.4, 0.25, 0.25]}
    words = ["my", "study", "go", "day"]
    return [rng.choice(words, 3, p=chances[label]).tolist() * 3 for label in labels], labels


def test_hashed_weights_are_those_of_naive_bayes():
    names, labels = planted()
    counts = CountVectorizer(analyzer=list).fit_transform(names)
    rows = paper_model.count_features(names)
    expected = MultinomialNB().fit(counts, labels).predict_proba(counts)[:, 1]
    found = paper_model.fit_ranker(rows, labels).probabilities(rows)
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("learner", paper_model.LEARNERS)
def test_each_classifier_finds_the_signal_and_gives_probabilities(learner):
    names, labels = planted()
    rows = paper_model.count_features(names)
    classifier = paper_model.fit_paper(rows, labels, learner)
    assert [name for name, _ in classifier.telling_features(names, 1, by_use=True)] == [
        "my",
        "study",
    ]
    scores = classifier.probabilities(rows)
    assert scores[scores > 0.5].mean() == pytest.approx(labels[scores > 0.5].mean(), abs=0.06)
