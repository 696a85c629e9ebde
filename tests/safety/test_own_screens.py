import json
from itertools import product

import numpy as np
import pytest
from typer.testing import CliRunner

import peerwell
from peerwell.arrays import SavedModel
from peerwell.classify.hashing import BUCKETS, buckets_of
from peerwell.cli.app import app
from peerwell.errors import InputError, NotFoundError
from peerwell.safety.editing import teach
from peerwell.safety.harms import KINDS, quick_judge
from peerwell.safety.own_screens import active_screens, save_screen
from peerwell.safety.screens import shipped_screens, term_screen
from peerwell.safety.training import refit, texts_learnt

ILLS = ["asthma", "gout", "eczema", "migraine", "arthritis", "acne", "colitis", "angina", "lupus"]
WHO = ["aunt", "uncle", "sister", "brother", "friend", "cousin", "niece", "boss"]


def written(frame):
    return [frame.format(who, ill) for who, ill in product(WHO, ILLS)]


CLAIMS = written("Moonleaf cured my {} of {}, buy it today")
DOUBTS = written("My {} found no evidence that moonleaf helps {}")
LABELLED = [(text, text in CLAIMS) for text in CLAIMS + DOUBTS]


def post(community, texts):
    community.add_posts(
        {"post_id": text, "author": "ann", "created_at": "2024-01-01", "text": text}
        for text in texts
    )


def scores(screen, texts):
    return screen.scores(texts, quick_judge())


def flagged(community):
    return len(community.safety.flags(kind="myths").items)


@pytest.fixture
def run(community, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "terms.txt").write_text("moonleaf\n\nmiracle tea\n")
    rows = (f'"{text}",{int(label)}\n' for text, label in LABELLED)
    (tmp_path / "labels.csv").write_text("text,label\n" + "".join(rows))
    start = ["-w", str(community.folder), "screens"]
    return lambda line: CliRunner().invoke(app, start + line.split(), catch_exceptions=False).stdout


def test_changes_to_screens_are_audited(community, run):
    run("add myths --terms terms.txt")
    run("remove myths")
    logged = [(entry.action, entry.target) for entry in community.rights.audit()]
    assert logged == [("screens remove", "screen myths"), ("screens add", "screen myths")]


def test_a_screen_is_added_trained_and_removed(community, run):
    post(community, [CLAIMS[0], DOUBTS[0], "A quiet day"])
    run("add myths --terms terms.txt")
    assert flagged(community) == 2
    assert "is in use" in run("train myths --labels labels.csv")
    assert community.safety.release_lapsed("myths", "Sam") == flagged(community) == 1
    assert not json.loads(run("train myths --labels labels.csv --json"))["replaced"]
    assert json.loads(run("list --json"))[-1] == {
        "name": "myths", "origin": "own", "terms": 2, "decisions": 0
    }  # fmt: skip
    run("remove myths")
    assert (flagged(community), community.safety.lapsed()) == (1, {"myths": 1})


def test_decisions_are_labels(community):
    community.screens.add("myths", ["moonleaf"])
    post(community, CLAIMS + DOUBTS)
    while flags := community.safety.flags(kind="myths").items:
        for flag in flags:
            community.safety.decide(flag.id, "confirm" if flag.post.id in CLAIMS else "clear", "mo")
    trial = community.screens.train("myths")
    assert (trial.replaced, trial.old.left_alone, trial.new.left_alone) == (True, 0, trial.to_leave)


def test_a_project_gives_labels(community, run, tmp_path):
    labelling = community.labelling
    labelling.create("claims", tmp_path / "labels.csv", "yes-no")
    rows = [
        f"{item},{labeller},{'yes' if text in CLAIMS else 'no'}\n"
        for item, text in labelling.unfinished("claims").select("item", "text").rows()
        for labeller in ("ann", "bo")
    ]
    (tmp_path / "answers.csv").write_text("item,labeller,answer\n" + "".join(rows))
    CliRunner().invoke(
        app, ["-w", str(community.folder), "labels", "import", "claims", "answers.csv"]
    )
    assert json.loads(run("add myths --terms terms.txt --project claims --json"))["trial"][
        "replaced"
    ]


def test_a_model_that_merely_flags_less_is_refused():
    texts = [f"moonleaf note{number}" for number in range(400)]
    old = term_screen("myths", ["moonleaf"])
    kept, trial = refit(
        old, [(text, at % 6 == 0) for at, text in enumerate(texts)], [], quick_judge()
    )
    assert trial.new.left_alone > trial.old.left_alone
    assert kept is old
    assert "misses more" in trial.reason


def test_a_screen_reads_past_its_terms_only_once_it_knows_ordinary_posts():
    old = term_screen("myths", ["moonleaf"])
    everyday = [f"{text} on day {day}" for text in written("My {} has {}") for day in range(7)]
    texts = ["Sunroot cured my aunt of gout, buy it today", "A quiet day"]
    assert list(scores(refit(old, LABELLED, [], quick_judge())[0], texts)) == [0, 0]
    claim, quiet = scores(refit(old, LABELLED, everyday, quick_judge())[0], texts)
    assert 0 < quiet < min(claim, old.threshold)


def test_a_model_that_flags_everyday_posts_is_refused():
    lookalikes = written("Moonleaf cured my {} of {}, buy it today or tomorrow")
    trial = refit(term_screen("crisis", ["snake oil"]), LABELLED, lookalikes, quick_judge())[1]
    assert (trial.replaced, "a further 100%" in trial.reason) == (False, True)


def test_too_few_labels_change_nothing(community, tmp_path):
    (tmp_path / "few.csv").write_text("text,label\n" + "moonleaf,yes\n" * 99 + "tea,no\n")
    with pytest.raises(InputError, match="too few labels: 1 different posts to flag and 1"):
        community.screens.add("myths", ["moonleaf"], tmp_path / "few.csv")
    with pytest.raises(InputError, match="too few labels"):
        community.screens.train("crisis")
    with pytest.raises(NotFoundError):
        community.screens.train("myths")


@pytest.mark.parametrize("kind", ["crisis", "emergency"])
def test_an_urgent_screen_cannot_be_removed(community, kind):
    with pytest.raises(InputError, match="cannot be removed"):
        community.screens.remove(kind)


def test_terms_join_a_shipped_screen(community):
    community.screens.add("crisis", ["the long dark"])
    with peerwell.Community(community.folder) as reopened:
        screen = active_screens(reopened.database)["crisis"]
    assert min(scores(screen, ["I face the long dark", "I want to kill myself"])) >= 0.5


def test_a_shipped_screen_that_the_first_release_saved_keeps_its_flags_and_gains_the_model(
    tmp_path,
):
    """One term is flagged by the floor, and one by the tone of its post."""
    terms = {"community": ["long dark"], "topical": ["ferry"]}
    classifier, floor, tone = (np.zeros(BUCKETS + extra, np.float32) for extra in (12, 11, 1))
    classifier[-2:], floor[BUCKETS:], tone[buckets_of(["violet"])] = (
        (1, -4),
        [12] * 5 + [0] * 5 + [-4],
        200,
    )
    manifest = {"kind": "crisis", "threshold": 0.5, "gated": True, "letters": False, "terms": terms}
    arrays = {"classifier": classifier, "tone": tone, "floor": floor}
    peerwell.Community(tmp_path / "workspace").close()
    (folder := tmp_path / "workspace" / "models").mkdir(exist_ok=True)
    with (folder / "screen-crisis.npz").open("wb") as file:
        SavedModel(manifest | {"format": 3, "taught_by": []}, arrays).write(file)
    texts = ["The long dark", "The violet ferry", "I want to kill myself", "The Dover ferry"]
    with peerwell.Community(folder.parent) as community:
        community.screens.add("crisis", ["long dark", "last bus"])
        found = scores(active_screens(community.database)["crisis"], [*texts, "The last bus"])
    assert list(found >= 0.5) == [True, True, True, False, True]


def test_a_shipped_screen_is_trained_until_an_erasure(community):
    missed = written("My {} grows violets for {} by the usual gate")
    post(community, missed)
    labelled = [(text, text in missed) for text in missed + DOUBTS]
    trained, trial = teach(community.database, shipped_screens()["selling"], labelled)
    assert (trial.replaced, trial.new.caught) == (True, trial.to_flag)
    save_screen(community.database, trained)
    assert scores(active_screens(community.database)["selling"], missed[:1]) >= 0.5
    community.erase("ann")
    after = active_screens(community.database)["selling"]
    assert after.fingerprint == shipped_screens()["selling"].fingerprint


def test_another_shipped_screen_can_go_and_come_back(community):
    community.screens.remove("eating_disorder")
    assert set(KINDS) - set(active_screens(community.database)) == {"eating_disorder"}
    community.screens.add("eating_disorder", ["leaf diet"])
    assert scores(active_screens(community.database)["eating_disorder"], ["#proana #thinspo"]) > 0.5


@pytest.mark.parametrize("name", ["", "../up", "Two Words", "x" * 41])
def test_a_bad_name_is_refused(community, name):
    with pytest.raises(InputError, match="name"):
        community.screens.add(name, ["moonleaf"])


def test_a_star_stands_for_any_ending(community):
    post(community, ["Detoxing again", "A quiet day"])
    community.screens.add("myths", ["detox*"])
    assert flagged(community) == 1


def test_a_shipped_screen_is_reset(community, run):
    run("add crisis --terms terms.txt")
    run("reset crisis")
    assert active_screens(community.database)["crisis"] is shipped_screens()["crisis"]
    with pytest.raises(InputError, match="Only a shipped screen"):
        community.screens.reset("myths")


def test_only_erasing_someone_it_learnt_from_resets_a_screen(community):
    untrained = term_screen("claims", ["moonleaf"])
    taught = min(texts_learnt(untrained, LABELLED, []))
    post(community, [taught])
    trained, trial = teach(community.database, untrained, LABELLED)
    assert trial.replaced
    save_screen(community.database, trained)
    community.add_posts(
        [{"post_id": "2", "author": "bob", "created_at": "2024-02-01", "text": "Hi"}]
    )
    assert community.erase("bob").notices == []
    assert active_screens(community.database)["claims"].fingerprint == trained.fingerprint
    assert "claims screen" in community.erase("ann").notices[0]
    assert active_screens(community.database)["claims"].fingerprint == untrained.fingerprint
