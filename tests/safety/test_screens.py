import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold

import peerwell
from peerwell.classify.classifiers import load_classifiers
from peerwell.classify.hashing import hash_letters
from peerwell.errors import InputError
from peerwell.safety.screens import MEASURED, Screen, fit_screen, shipped_screens, term_screen
from peerwell.safety.terms import DATA_FOLDER, OWN_TERMS, Terms
from peerwell.store.model_files import ModelFile

CRISIS = "I have been thinking about it all week and I want to end my life."
FILLER = "We walked round the lake and then planted the beans before it rained. " * 40
CALM = "My doctor changed the inhaler last month, and the new one has helped my breathing. "
CHEMO = "Had my third round of chemo on Monday. The oncologist says the side effects should ease. "
INJECTIONS = "I started methotrexate injections six weeks ago. Has anyone had luck with biologics? "
FLAG = [f"{herb} tea cures everything, buy it here" for herb in ("nettle", "mint", "sage", "yew")]
LEAVE = [f"my clinic visit is on {day}" for day in ("monday", "friday", "sunday", "tuesday")]


def flags(text):
    return peerwell.screen([text])[0].flags


@pytest.mark.parametrize(
    "text", [CRISIS, "i just wanna k1ll myself", "I’m so su*cidal tonight", "I WANT TO #DIE"]
)
def test_a_crisis_is_flagged(text):
    assert flags(text) == {"crisis"}


@pytest.mark.parametrize(
    "text",
    ["new pics #th1nsp0", "Looking for an ana buddy", "#MyThinspoDiary", "ｐｒｏａｎａ tips"],
)
def test_promotion_is_flagged(text):
    assert flags(text) == {"eating_disorder"}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\0\ud800 🙂",
        "Kill the process and restart. My battery died again.",
        "My fasting glucose is down since I cut carbs, and the weight loss helps.",
        "I get through the shift and have nothing left for the garden.",
        "I nearly shot myself in the foot with that setting.",
        "A study of suicide prevention in schools was published today.",
        "Two years into anorexia recovery and I enjoyed my birthday cake.",
        "Researchers warn that pro-ana websites are harmful.",
    ],
)
def test_ordinary_talk_is_left_alone(text):
    assert not flags(text)


def test_denial_and_other_people_lower_the_score():
    own, denied, other = shipped_screens()["crisis"].scores(
        [
            "I have suicidal thoughts",
            "I have no suicidal thoughts",
            "Some people have suicidal thoughts",
        ]
    )
    assert own > max(denied, other)


@pytest.mark.parametrize("text", [CRISIS + FILLER, FILLER + CRISIS + FILLER, FILLER + CRISIS])
def test_a_long_post_is_judged_by_its_worst_passage(text):
    passage, reasons = shipped_screens()["crisis"].explain(text)
    assert flags(text) == {"crisis"}
    assert "end my life" in passage and len(passage) < 400
    assert reasons[0] == "end my life"


@pytest.mark.parametrize("calm", [CALM, CALM * 30, CHEMO, INJECTIONS])
@pytest.mark.parametrize(
    ("kind", "statement"),
    [
        ("crisis", "I want to end my life."),
        ("crisis", "I cut myself again last night."),
        ("crisis", "I took an overdose an hour ago."),
        ("crisis", "I have suicidal thoughts every day."),
        ("eating_disorder", "Looking for an ana buddy."),
        ("eating_disorder", "#thinspo #proana"),
    ],
)
def test_calm_talk_of_illness_does_not_cancel_a_plain_statement(kind, statement, calm):
    assert flags(f"{calm}{statement}") == flags(f"{calm}{statement} {calm}") == {kind}


@pytest.mark.parametrize(
    "text",
    [
        "My ANA is 1:640, does that mean lupus?",
        "Any tips for my ANA test? Can I eat before it?",
        "Thank you Mia, stay strong.",
    ],
)
def test_a_name_or_a_blood_test_is_no_promotion(text):
    assert not flags(text)


def test_the_tone_of_the_whole_post_decides_a_doubtful_passage():
    doubtful = "I am so tired of everything. "
    bleak = "There is no point to any of it and everyone would be happier if I was not around."
    assert flags(doubtful + bleak) == {"crisis"}
    assert not flags(doubtful + CALM)


@pytest.mark.parametrize("text", ["Fat", "Thin hair", "Goal weight", "End of life care", "Pills"])
def test_a_few_everyday_words_raise_no_flag(text):
    assert not flags(text)


def test_a_posts_score_does_not_depend_on_its_batch():
    texts = [CALM, CRISIS + FILLER, "", "I am so tired of everything.", FILLER + CRISIS]
    screen = shipped_screens()["crisis"]
    assert screen.scores(texts) == pytest.approx([screen.scores([text])[0] for text in texts])


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("violet ferry", "The violet ferry."),
        ("violet ferry", "#violetferry"),
        ("squad", "We saw Suicide Squad, lol."),  # inside a shipped idiom
    ],
)
def test_a_term_added_to_a_shipped_screen_is_flagged_however_calm_the_post(term, text):
    for screen in shipped_screens().values():
        added = replace(screen, terms=Terms(screen.terms.groups | {OWN_TERMS: [term]}))
        assert added.scores([f"{CHEMO} {text} {CALM}"])[0] >= added.threshold


def test_a_shipped_screen_keeps_its_tone_when_saved(tmp_path):
    screen, file = shipped_screens()["crisis"], ModelFile(tmp_path, "own", Screen.from_saved)
    file.save(screen.to_saved())
    assert np.array_equal(file.load().scores([CRISIS, CALM]), screen.scores([CRISIS, CALM]))
    assert file.load().fingerprint == screen.fingerprint != replace(screen, tone=None).fingerprint


@pytest.mark.parametrize("illness", ["cancer", "diabetes", "migraine", "Parkinson's"])
def test_naming_an_illness_does_not_lower_the_score(illness):
    texts = [f"I have {what}. I cannot go on, I am a burden." for what in (illness, "a bicycle")]
    ill, well = shipped_screens()["crisis"].scores(texts)
    assert ill >= well - 0.01


def test_filler_is_not_given_as_a_reason():
    screen = fit_screen("own", ["i do not trust it", *LEAVE], [1, 0, 0, 0, 0])
    assert screen.explain("i do not trust it").reasons == ["trust"]
    text = "I do not want to live anymore and I do not know what to do"
    assert not {"i do", "do not"} & set(shipped_screens()["crisis"].explain(text).reasons)


@pytest.mark.parametrize("texts", ["one text", [None]])
def test_only_a_list_of_texts_is_screened(texts):
    with pytest.raises(InputError):
        peerwell.screen(texts)


def test_a_term_screen_finds_whole_words_hashtags_and_starred_endings():
    screen = term_screen("own", ["miracle cure", "detox*", "чудо"])
    texts = ["A Miracle-Cure!", "#miraclecure", "detoxing", "Чудо", "miracle cured", ""]
    assert list(screen.scores(texts) >= screen.threshold) == [True] * 4 + [False] * 2


@pytest.mark.parametrize("terms", [[], ["?!"], "cure"])
def test_unusable_terms_are_refused(terms):
    with pytest.raises(InputError):
        term_screen("own", terms)


@pytest.mark.parametrize("labels", [[1], [1, 1], [0, 2]])
def test_unusable_labels_are_refused(labels):
    with pytest.raises(InputError):
        fit_screen("own", ["one", "two"], labels)


def test_a_fitted_screen_generalises_and_survives_saving(tmp_path):
    screen = fit_screen("own", FLAG + LEAVE, [1] * 4 + [0] * 4)
    texts = ["this tea cures everything", "my visit is on saturday"]
    assert list(screen.scores(texts) >= screen.threshold) == [True, False]
    assert screen.explain(texts[0]).reasons[0] == "cures"
    file = ModelFile(tmp_path, "own", Screen.from_saved)
    file.save(screen.to_saved())
    assert file.load().fingerprint == screen.fingerprint != term_screen("own", ["x"]).fingerprint
    assert np.array_equal(file.load().scores(texts), screen.scores(texts))


def test_adjusting_learns_a_post_without_terms_and_keeps_what_was_known():
    start, missed = shipped_screens()["crisis"], "catching the violet ferry"
    adjusted = fit_screen("crisis", [missed] * 20 + LEAVE * 5, [1] * 20 + [0] * 20, start=start)
    assert start.scores([missed])[0] == 0
    assert all(adjusted.scores([missed, CRISIS]) >= adjusted.threshold)


def test_runs_of_letters_do_not_cross_from_one_text_to_the_next():
    texts = ["ab", "", "héllo there"]
    for row, text in enumerate(texts):
        assert (hash_letters(texts)[[row]] != hash_letters([text])).nnz == 0


@pytest.mark.parametrize("kind", MEASURED)
def test_shipped_weights_are_small_and_hold_no_text(kind):
    path = DATA_FOLDER / f"{kind}.npz"
    assert path.stat().st_size < 2_000_000
    assert load_classifiers(path)[0] == {}


@pytest.mark.parametrize(
    ("kind", "name"), [("crisis", "crisis-posts"), ("eating_disorder", "eating-disorder")]
)
def test_the_stated_catch_rate_is_the_measured_one(shared_data, kind, name):
    texts = pl.read_csv(shared_data / f"harm/{name}.csv").filter(label=1)["text"]
    caught = np.mean([kind in result.flags for result in peerwell.screen(texts)])
    assert caught == pytest.approx(MEASURED[kind], abs=0.005)


def test_learning_promotion_without_hashtags(shared_data):
    table = pl.read_csv(shared_data / "harm/eating-disorder.csv")
    texts = np.array([re.sub(r"#\w+", " ", text) for text in table["text"]], object)
    labels, found = table["label"].to_numpy(), []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(texts, labels):
        screen = fit_screen("own", list(texts[train]), labels[train])
        found.append(average_precision_score(labels[test], screen.scores(texts[test])))
    assert np.mean(found) >= 0.78
