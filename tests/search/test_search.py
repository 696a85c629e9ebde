import shutil

import pytest
from builders import ids, post, write_jsonl

import peerwell
from peerwell.errors import InputError, ModelUnavailableError, NotFoundError
from peerwell.search.passages import passage_span
from peerwell.search.snippets import make_snippet
from peerwell.search.texts import keys_without_vectors
from peerwell.store.database import migrations
from peerwell.text.words import terms

POSTS = [
    post("1", "ann", 0, title="Pins and needles", text="My toes tingle in bed", url="/t/1"),
    post("2", "bob", 1, "1", text="Tingling toes here too. Tingling all night."),
    post("3", "cy", 2, title="Inhaler cost", text="The pharmacy charged me twice"),
]


@pytest.fixture
def forum(community, tmp_path):
    community.add_posts(POSTS)
    page = {"id": "1", "title": "Neuropathy", "text": "Nerve damage can make toes tingle."}
    community.add_documents(write_jsonl(tmp_path / "leaflets.jsonl", [page]))
    return community


def test_each_thread_gives_one_hit_with_its_matches_marked(forum):
    [hit] = forum.search("tingling", collection="forum", as_typed=True)
    assert (hit.id, hit.kind, hit.title) == ("2", "post", "Pins and needles")
    assert [hit.snippet[a:b] for a, b in hit.marks] == ["Tingling", "Tingling"]


def test_collections_keep_posts_and_documents_apart(forum):
    assert {hit.kind for hit in forum.search("toes")} == {"post", "document"}
    for name in ("library", "leaflets"):
        assert [hit.kind for hit in forum.search("toes", collection=name)] == ["document"]
    with pytest.raises(NotFoundError, match="leaflets"):
        forum.search("toes", collection="leaflet")


def test_links_start_from_the_forums_address(forum):
    assert forum.search("needles")[0].url == ""
    forum.configure(forum_url="https://forum.example/")
    assert forum.search("needles")[0].url == "https://forum.example/t/1"


def test_a_long_thread_does_not_crowd_out_the_others(community):
    replies = [post(f"r{i}", "bob", i, "long", text="insulin insulin") for i in range(450)]
    community.add_posts([*replies, post("z", "ann", 0, text="insulin and much else besides")])
    assert len(community.search("insulin")) == 2


@pytest.mark.parametrize("query", ['toes AND ("', "title:* toes~2 -", "toes'; DROP TABLE posts"])
def test_a_query_is_only_words(forum, query):
    assert len(forum.search(query)) == 2


@pytest.mark.parametrize(
    ("text", "query"),
    [("Diabète sévère", "DIABETE"), ("我有糖尿病十年", "糖尿病"), ("मुझे मधुमेह है", "मधुमेह")],
)
def test_any_script_can_be_searched(forum, text, query):
    forum.add_posts([post("9", "dee", 5, text=text)])
    assert ids(forum.search(query)) == ["9"]


def test_bad_requests_are_refused(forum):
    assert forum.search("  ?! ") == []
    for arguments in ({"k": 0}, {"k": 10**6}, {"ranker": "best"}, {"query": "a " * 6000}):
        with pytest.raises(InputError):
            forum.search(**{"query": "toes"} | arguments)


def test_another_process_sees_new_posts_and_a_lost_index_is_rebuilt(forum):
    forum.search("toes")
    with peerwell.Community(forum.folder) as other:
        other.add_posts([post("9", "dee", 5, text="metformin")])
        assert ids(other.search("metformin")) == ["9"]
    assert ids(forum.search("metformin")) == ["9"]
    shutil.rmtree(forum.folder / "index")
    with peerwell.Community(forum.folder) as reopened:
        assert ids(reopened.search("metformin")) == ["9"]


@pytest.mark.parametrize(
    "forms",
    [
        ("COVID-19", "covid19", "Covid 19"),
        ("B12", "B-12", "b 12"),
        ("X-ray", "xrays", "x ray", "X‑rays"),
        ("follow-up", "followup", "follow-\nups"),
        ("500mg", "500 mg"),
        ("C.diff", "cdiff", "c diff"),
        ("hypoglycaemia", "hy\xadpo\xadgly\xadcaemia"),
    ],
)
def test_words_are_found_joined_or_parted(forum, forms):
    forum.add_posts(post(f"f{n}", "dee", 5, text=f"On {form} now") for n, form in enumerate(forms))
    for form in forms:
        hits = forum.search(form, as_typed=True)
        assert len(hits) == len(forms)
        assert all(hit.marks == tuple(sorted(set(hit.marks))) != () for hit in hits)


def test_a_name_is_found_without_its_number_but_a_range_is_no_number(forum):
    forum.add_posts([post("9", "dee", 5, text="covid19 for 1-2 weeks, and selfcare")])
    assert ids(forum.search("covid")) == ids(forum.search("self care")) == ["9"]
    assert forum.search("12") == []


def test_a_snippet_is_whole_sentences(forum):
    advice = "When you are ill never stop taking your tablets. Check sugar and ketones often."
    filler = "The clinic is open on weekdays and the nurses are glad to hear from you. " * 9
    forum.add_posts([post("9", "dee", 5, text=f"{filler}{advice} {filler}")])
    assert forum.search("ketones")[0].snippet.startswith("… Check sugar and ketones often. The")
    assert forum.search("tablets")[0].snippet.startswith(f"… {advice}")


def test_a_passage_that_starts_inside_a_sentence_shows_all_of_it():
    text = "Rest well. " * 79 + "You must never stop your tablets. " + "Rest well. " * 77
    start, end = passage_span(text, 1)
    assert text[start:end].startswith("must never stop")
    assert make_snippet(text, [], (start, end)).text.startswith("… You must never stop")


def test_a_snippet_shows_where_most_query_words_meet():
    text = "pump " + "filler " * 200 + "the pump alarm rang " + "filler " * 200
    snippet, marks = make_snippet(text, terms("pump alarms"))
    assert [snippet[a:b] for a, b in marks] == ["pump", "alarm"]
    assert len(snippet) < 250


def test_without_a_model_search_goes_on_by_words(forum, monkeypatch, tmp_path):
    monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", str(tmp_path))
    with pytest.raises(ModelUnavailableError, match="words alone"):
        forum.embed()
    assert "not on this machine" in forum.search_status().problem
    assert ids(forum.search("inhaler")) == ["3"]


def test_vectors_find_other_words_for_the_same_thing(forum, embedding_model, monkeypatch):
    monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", embedding_model)
    assert forum.search("asthma medicine price") == []
    assert (forum.embed(), forum.embed()) == (4, 0)
    assert ids(forum.search("asthma medicine price")) == ["3"]
    forum.add_posts([post("9", "dee", 5, text="Which inhaler spacer?")])
    assert ids(forum.search("inhaler spacer"))[0] == "9"


def test_a_search_embeds_its_best_matches_that_are_waiting(forum, embedding_model, monkeypatch):
    monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", embedding_model)
    forum.embed()
    query = "cold sore treatment"
    forum.add_posts(
        [
            post("words", "dee", 5, text="Cold day, sore feet: the treatment of our football team"),
            post(
                "meant", "eve", 6, text="Which antiviral cream is a treatment for herpes on a lip?"
            ),
        ]
    )
    assert ids(forum.search(query, ranker="bm25")) == ["words", "meant"]
    early = {hit.id: hit.score for hit in forum.search(query)}
    forum.erase("ann")
    assert not forum._search._early._kept
    assert forum.embed() == 2
    final = {hit.id: hit.score for hit in forum.search(query)}
    assert early["meant"] == pytest.approx(final["meant"], abs=0.03)
    assert early["meant"] > 0.5  # by its words alone, it has about a third


def test_embedding_starts_with_new_opening_posts_and_resumes(
    community, embedding_model, monkeypatch
):
    monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", embedding_model)
    community.add_posts([post(str(i), "ann", i, str(i // 50), text="hi") for i in range(100)])
    keys = keys_without_vectors(community.database, embedding_model)
    assert keys[:3] == [51, 1, 100]

    def interrupt(step, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        community.embed(interrupt)
    done = community.search_status().embedded
    assert 0 < done < 100
    assert community.embed() == 100 - done


def test_a_title_made_from_first_words_is_whole_sentences_after_an_upgrade_too(community):
    first = "My nurse said I could stop my tablets for all of the long summer, but only if I ask."
    community.add_posts([post("1", "ann", 0, text=f"{first} She did not. " + "Oh well. " * 9)])
    [hit] = community.search("nurse")
    assert hit.title.startswith(first)
    community.database.execute("UPDATE threads SET title = substr(title, 1, 80)")
    community.database.execute(migrations()[20])
    assert community.search("nurse")[0].title == hit.title
