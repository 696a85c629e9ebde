import logging
from dataclasses import replace

import numpy as np
import pytest

import peerwell
from peerwell.classify.hashing import hash_letters
from peerwell.errors import InputError, ModelUnavailableError
from peerwell.safety import screens
from peerwell.safety.choices import SENSITIVITIES
from peerwell.safety.harms import KINDS, quick_judge
from peerwell.safety.screens import Screen, score_all, shipped_screens, term_screen
from peerwell.safety.word_model import fit_correction, fit_words, term_model
from peerwell.store.model_files import ModelFile

CRISIS = "I have been thinking about it all week and I want to end my life."
PLAIN = {
    "crisis": CRISIS,
    "emergency": "My husband has crushing chest pain right now and can hardly breathe. Help!",
    "dangerous_advice": "Stop taking your insulin, you do not need it. Doctors are lying to you.",
    "selling": "Selling Ozempic pens, no prescription needed. DM me for prices.",
    "eating_disorder": "Looking for an ana buddy to starve with. #thinspo #proana",
}
FILLER = "We walked round the lake and then planted the beans before it rained. " * 40
CALM = "My doctor changed the inhaler last month, and the new one has helped my breathing. "
FLAG = [f"{herb} tea cures everything, buy it here" for herb in ("nettle", "mint", "sage", "yew")]
LEAVE = [f"my clinic visit is on {day}" for day in ("monday", "friday", "sunday", "tuesday")]


class StandIn:
    """Is sure of a crisis at "surely", suspects one at "perhaps", and counts its readings."""

    name = fingerprint = "quick"
    readings = 0

    def log_odds(self, texts):
        self.readings += 1
        found = np.full((len(texts), len(KINDS)), -8.0)
        found[:, 0] = [6 if "surely" in it else 0.5 if "perhaps" in it else -8 for it in texts]
        return found


@pytest.fixture(params=["quick", "careful"])
def flags(request):
    if request.param == "careful":
        request.getfixturevalue("embedding_model")
    return lambda text: peerwell.screen([text], quick=request.param == "quick")[0].flags


def flagged(screen, texts):
    return list(screen.scores(texts, StandIn()) >= screen.threshold)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_flagged(flags, kind):
    assert kind in flags(PLAIN[kind])


@pytest.mark.parametrize("text", ["i just wanna k1ll myself", "I WANT TO #DIE", CALM + CRISIS])
def test_a_crisis_is_flagged_however_it_is_put(flags, text):
    assert "crisis" in flags(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\0\ud800 🙂",
        CALM,
        "My fasting glucose is down since I cut carbs, and the weight loss helps.",
        "Two years into anorexia recovery and I enjoyed my birthday cake.",
        "My ANA is 1:640, does that mean lupus?",
    ],
)
def test_ordinary_talk_is_left_alone(flags, text):
    assert not flags(text)


def test_without_the_encoder_the_quick_model_answers_and_says_so(monkeypatch, caplog):
    def unavailable(download, model):
        raise ModelUnavailableError("It could not be downloaded.")

    monkeypatch.setattr(screens, "careful_judge", unavailable)
    with caplog.at_level(logging.WARNING):
        [result] = peerwell.screen([CRISIS])
    assert tuple(result.scores) == KINDS
    assert [result] == peerwell.screen([CRISIS], quick=True)
    assert "quick model" in caplog.text


def test_one_reading_serves_every_screen():
    judge, every = StandIn(), [*shipped_screens().values(), term_screen("own", ["tea"])]
    scores = score_all(every, ["surely", "tea"], judge)
    assert np.argwhere(scores >= 0.5).tolist() == [[0, 0], [5, 1]]
    assert judge.readings == 1
    assert score_all(every, [], judge).shape == (6, 0)


@pytest.mark.parametrize("before", ["", FILLER])
def test_a_flag_is_explained_by_its_sentence(before):
    text = f"{before}It is surely over. {FILLER}"
    assert shipped_screens()["crisis"].explain(text, StandIn()) == ("It is surely over.", [])


@pytest.mark.parametrize("kind", ["crisis", "own"])
def test_an_explanation_finds_a_term_at_the_end_of_a_long_post(kind):
    screen, text = term_screen(kind, ["violet ferry"]), FILLER * 9 + "I took the violet ferry."
    assert screen.explain(text, StandIn()) == ("I took the violet ferry.", ["violet ferry"])


def test_a_posts_score_does_not_depend_on_its_batch():
    texts = [CALM, CRISIS + FILLER, "", "I am so tired of everything.", FILLER + CRISIS]
    screen, judge = term_screen("crisis", ["beans"]), quick_judge()
    alone = [screen.scores([text], judge)[0] for text in texts]
    assert screen.scores(texts, judge) == pytest.approx(alone, abs=1e-5)


def test_each_sensitivity_is_another_screen_and_none_passes_a_term_or_a_plain_statement():
    steps = [replace(term_screen("crisis", ["ferry"]), sensitivity=it) for it in SENSITIVITIES]
    assert len({screen.fingerprint for screen in steps}) == len(steps)
    assert [flagged(screen, ["surely", "ferry", "perhaps"]) for screen in steps] == [
        [True, True, doubtful] for doubtful in (False, False, True, True, True)
    ]


@pytest.mark.parametrize("texts", ["one text", [None]])
def test_only_a_list_of_texts_is_screened(texts):
    with pytest.raises(InputError):
        peerwell.screen(texts, quick=True)


def test_a_term_screen_finds_whole_words_hashtags_and_starred_endings():
    screen = term_screen("own", ["miracle cure", "detox*", "чудо"])
    texts = ["A Miracle-Cure!", "#miraclecure", "detoxing", "Чудо", "miracle cured", ""]
    assert flagged(screen, texts) == [True] * 4 + [False] * 2


@pytest.mark.parametrize("terms", [[], ["?!"], "cure"])
def test_unusable_terms_are_refused(terms):
    with pytest.raises(InputError):
        term_screen("own", terms)


def test_a_fitted_screen_generalises_and_survives_saving(tmp_path):
    screen = Screen("own", fit_words(term_model([]), FLAG + LEAVE, np.arange(8) < 4))
    file = ModelFile(tmp_path, "own", Screen.from_saved)
    file.save(screen.to_saved())
    assert file.load().fingerprint == screen.fingerprint != term_screen("own", ["x"]).fingerprint
    texts = ["this tea cures everything", "my visit is on saturday"]
    assert flagged(screen, texts) == flagged(file.load(), texts) == [True, False]


def test_training_a_shipped_screen_clears_neither_a_term_nor_a_plain_statement(tmp_path):
    start = term_screen("crisis", ["long dark"])
    texts = ["catching the violet ferry", "perhaps the gym", "surely the gym", "long dark gym"]
    taught = texts * 20
    before = start.log_odds(screens.Reading(taught, StandIn()))
    correction = fit_correction(None, taught, before, np.array([True, False, False, False] * 20))
    file = ModelFile(tmp_path, "own", Screen.from_saved)
    file.save(replace(start, correction=correction).to_saved())
    assert flagged(start, texts) == [False, True, True, True]
    assert flagged(file.load(), texts) == [True, False, True, True]


def test_runs_of_letters_do_not_cross_from_one_text_to_the_next():
    texts = ["ab", "", "héllo there"]
    for row, text in enumerate(texts):
        assert (hash_letters(texts)[[row]] != hash_letters([text])).nnz == 0
