import json
import subprocess
import sys

import numpy as np
import pytest
from builders import post, write_jsonl
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.errors import InputError
from peerwell.research.dialects.corpus import build_corpus
from peerwell.research.dialects.queries import sample_texts
from peerwell.research.topic_models import Topics
from peerwell.search.engine import TOPIC_RANKERS
from peerwell.search.texts import texts_after

# Lay words, technical words, and one word that both use.
SUBJECTS = {
    "feet": ("tingling toes numb burning", "neuropathy axonal paresthesia distal", "nerve"),
    "chest": ("wheezing puffer breathless coughing", "bronchial spirometry eosinophil", "asthma"),
    "head": ("throbbing temples dizzy pounding", "triptan cortical photophobia aura", "migraine"),
}


def written(random, subject, dialect):
    *dialects, shared = SUBJECTS[subject]
    return " ".join(random.choice([*dialects[dialect].split(), shared], 20))


def fill(community, folder, library=True):
    random, subjects = np.random.default_rng(0), list(SUBJECTS) * 30
    community.add_posts(
        post(f"p{n}", f"m{n % 7}", n, text=written(random, subject, 0))
        for n, subject in enumerate(subjects)
    )
    documents = [
        {"id": f"{subject}{n}", "technicality": 1, "text": written(random, subject, 1)}
        for n, subject in enumerate(subjects)
    ]
    if library:
        community.add_documents(write_jsonl(folder / "papers.jsonl", documents), "papers")
    return documents


@pytest.fixture
def topics(community, tmp_path):
    fill(community, tmp_path)
    Topics(community.database).fit(topics=3)
    return Topics(community.database)


def found(community, scores):
    texts = {text.key: text.text for text in texts_after(community.database, 0)}
    return [texts[key] for key in scores]


@pytest.mark.parametrize("ranker", ["diatm", "taulda"])
def test_lay_words_find_documents_that_have_none_of_them(community, topics, ranker):
    texts = found(community, topics.scores(ranker, "numb toes", ["papers"], 10))
    assert len(texts) == 10
    assert all("neuropathy" in text or "axonal" in text for text in texts)


def test_topics_pair_readable_lay_and_technical_words(topics):
    described = topics.describe()
    feet = next(topic for topic in described if "tingling" in topic.lay_words)
    assert "neuropathy" in feet.technical_words
    assert feet.technicality == pytest.approx(0.5, abs=0.1)
    assert sum(topic.share for topic in described) == pytest.approx(1)
    tokens, technical = topics.analyse(["numb toes burning", "axonal neuropathy", ""])
    np.testing.assert_allclose(tokens[:, feet.number], [3, 2, 0], atol=0.05)
    np.testing.assert_allclose(technical[:, feet.number], [0, 2, 0], atol=0.05)


@pytest.mark.parametrize("ranker", TOPIC_RANKERS)
def test_texts_that_come_and_go_after_a_fit_count(community, topics, ranker):
    community.add_posts([post("late", "ann", 999, text="numb toes since today")])
    assert "numb toes since today" in found(community, topics.scores(ranker, "numb", None, 999))
    community.remove_documents("papers")
    assert topics.scores(ranker, "neuropathy", ["papers"], 10) == {}
    assert topics.scores(ranker, "unheard of", None, 10) == {}


def test_the_saved_model_has_no_word_of_fewer_than_three_members(community, tmp_path):
    fill(community, tmp_path)
    writers = {"quillfeather": ["a", "b"] * 5, "nameless": [""] * 5, "walrus": "abc"}
    writers["walruses"] = "a" * 9  # the commonest spelling of a public word is not itself public
    community.add_posts(
        post(f"{word}-{n}", author, 500, text=f"{word} numb @someone")
        for word, authors in writers.items()
        for n, author in enumerate(authors)
    )
    Topics(community.database).fit()
    saved = (community.folder / "models/topics.npz").read_bytes()
    assert b'"walrus"' in saved
    assert not any(word in saved for word in (b"quillf", b"nameless", b"walruses", b"someone"))


@pytest.mark.parametrize("ranker", TOPIC_RANKERS)
def test_search_takes_each_model_by_name(community, topics, ranker):
    hits = community.search("wheezing puffer", k=5, ranker=ranker, collection="forum")
    assert len(hits) == 5
    assert all("wheezing" in hit.snippet or "puffer" in hit.snippet for hit in hits)
    papers = community.search("spirometry", k=5, ranker=ranker, collection="papers")
    assert [hit.id[:5] for hit in papers] == ["chest"] * 5


def test_the_saved_model_has_no_name_of_a_member(community, tmp_path):
    fill(community, tmp_path)
    community.add_posts(
        post(f"t{n}", author, 500, "t0", text="Thanks leafy_newt and Marigold, a walrus nerve")
        for n, author in enumerate(["walrus_fan", "MarigoldJones58", "nerve"])
    )
    community.add_posts(post(f"w{n}", f"m{n}", 501, text="A walrus") for n in range(3))
    community.fit_topics(topics=3)
    saved = (community.folder / "models/topics.npz").read_bytes()
    assert b'"walrus"' in saved
    assert b'"nerve"' in saved  # the library's word
    assert not any(word in saved for word in (b"leafy", b"newt", b"marigold"))


def test_a_tiny_library_leaves_posts_lay_and_pairs_only_what_it_covers(community, tmp_path):
    documents = fill(community, tmp_path, library=False)[:6:3]
    community.add_documents(write_jsonl(tmp_path / "papers.jsonl", documents), "papers")
    corpus = build_corpus(sample_texts(community.database, 999, 999))
    assert corpus.dialects.tolist() == [0] * 90 + [1] * 2
    community.fit_topics(topics=3)
    paired = [topic for topic in community.topics() if topic.technical_words]
    assert ["tingling" in topic.lay_words for topic in paired] == [True]


def test_a_word_in_passing_is_no_evidence_for_a_pair(community, tmp_path):
    documents = fill(community, tmp_path, library=False)
    for document in documents:
        document["text"] = document["text"].replace("migraine", "").replace("asthma", "")
    documents[2]["text"] += " throbbing temples dizzy pounding wheezing puffer coughing"
    community.add_documents(write_jsonl(tmp_path / "papers.jsonl", documents), "papers")
    community.fit_topics(topics=3)
    paired = [topic for topic in community.topics() if topic.technical_words]
    assert ["tingling" in topic.lay_words for topic in paired] == [True]


def test_small_talk_comes_last_however_much_there_is(community, tmp_path):
    fill(community, tmp_path)
    chat = "good luck, take care, hope all goes well today"
    community.add_posts(post(f"chat{n}", f"m{n % 7}", 500, text=chat) for n in range(200))
    community.fit_topics(topics=4)
    assert "luck" in community.topics()[-1].lay_words


@pytest.mark.parametrize("vocabulary", ["turns", "salience"])
def test_a_forum_without_a_library_has_topics(community, tmp_path, vocabulary):
    fill(community, tmp_path, library=False)
    community.fit_topics(topics=3, vocabulary=vocabulary)
    assert len(community.topics()) == 3
    assert "numb" in community.search("numb", ranker="taulda")[0].snippet


def test_a_big_forum_is_sampled_but_ranked_whole(community, tmp_path, monkeypatch):
    fill(community, tmp_path)
    assert len(sample_texts(community.database, 40, 100)) == 80
    monkeypatch.setattr("peerwell.research.topic_models.SAMPLE", 40)
    monkeypatch.setattr("peerwell.research.dialects.fitted._BATCH", 50)
    topics = Topics(community.database)
    topics.fit(topics=3)
    assert len(topics.scores("diatm", "nerve", None, 999)) == 60


def test_what_cannot_be_done_is_explained(community, tmp_path):
    topics = Topics(community.database)
    assert not topics.fitted()
    with pytest.raises(InputError, match="topics fit"):
        topics.scores("lda", "numb", None, 5)
    with pytest.raises(InputError, match="Import posts"):
        topics.fit()
    fill(community, tmp_path)
    with pytest.raises(InputError, match="from 2 to"):
        topics.fit(topics=1)
    with pytest.raises(InputError, match="turns or salience"):
        topics.fit(vocabulary="all")


def test_importing_the_package_does_not_load_numba():
    code = "import sys, peerwell.research.dialects; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def run(community, *arguments):
    result = CliRunner().invoke(app, ["-w", str(community.folder), *arguments])
    assert result.exit_code == 0, result.exception
    return result.stdout


def test_the_commands_fit_and_list(community, tmp_path):
    fill(community, tmp_path)
    assert json.loads(run(community, "topics", "list", "--json")) == []
    run(community, "topics", "fit", "--topics", "3")
    assert "neuropathy" in run(community, "topics", "list")


def test_the_evaluation_shows_the_gap_being_bridged(community, tmp_path):
    documents = fill(community, tmp_path)[:15]
    write_jsonl(tmp_path / "corpus.jsonl", documents)
    write_jsonl(tmp_path / "queries.jsonl", [{"_id": s, "text": SUBJECTS[s][0]} for s in SUBJECTS])
    judgements = [f"{d['id'].rstrip('0123456789')}\t{d['id']}\t1\n" for d in documents]
    (tmp_path / "qrels.tsv").write_text("query-id\tcorpus-id\tscore\n" + "".join(judgements))
    command = "evaluate", "topics", "--topics", "3", "--judged", str(tmp_path)
    report = json.loads(run(community, *command, "--json"))
    ndcg = {row["ranker"]: row["ndcg"][0] for row in report["retrieval"]}
    assert (ndcg["diatm bound"], ndcg["taulda lr"], ndcg["tf-idf"]) == (1, 1, 0)
    models = {row["model"]: row for row in report["models"]}
    dialects, wide = models["diatm none"], models["lda, twice the topics"]
    assert dialects["perplexity"][0] < models["lda"]["perplexity"][0]
    assert dialects["divergence"]["papers"] < wide["divergence"]["papers"]
    assert models["taulda lr"]["rmse"][0] < 0.1
    assert "KL from forum" in run(community, *command)
    assert not community.topics()
