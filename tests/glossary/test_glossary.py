"""The glossary, a community's own words, and both in search."""

import pytest
from builders import ids, post, workspace_holds, write_jsonl

from peerwell.errors import InputError
from peerwell.glossary import facade, uses
from peerwell.glossary.pairs import differ

PAGES = {
    "nerves": "Many things affect the nerves. " * 20 + "Paraesthesia of the feet is common.",
    "semaglutide": "Semaglutide is injected weekly.",
    "hydralazine": "Hydralazine widens the vessels.",
    "sewing": "Keep your needles in a case.",
}


@pytest.fixture
def forum(community, tmp_path):
    text = "I get pins and needles at night."
    community.add_posts(post(f"p{n}", f"m{n}", n, text=text) for n in range(4))
    pages = [{"id": name, "text": text} for name, text in PAGES.items()]
    community.add_documents(write_jsonl(tmp_path / "pages.jsonl", pages), "leaflets")
    return community


def rows(community):
    return [(p.members_say, p.posts, p.library_says, p.documents) for p in community.glossary()]


def marked(hit):
    return [hit.snippet[start:end].lower() for start, end in hit.marks]


def test_a_pair_needs_both_sides(forum):
    forum.add_posts(post(f"t{n}", f"m{n}", 9, text="Tylenol helps") for n in range(4))
    assert rows(forum) == [("pins and needles", 4, "paraesthesia", 1)]
    forum.remove_documents("leaflets", ["nerves"])
    assert rows(forum) == []


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("dizzy", "dizziness", False),
        ("swelling", "swollen", False),
        ("anaemia", "anemia", False),
        ("knee pain", "pain in my knees", False),
        ("diabetes", "diabetes mellitus", False),
        ("light headed", "lightheadedness", False),
        ("heart attack", "myocardial infarction", True),
        ("high blood sugar", "hyperglycaemia", True),
    ],
)
def test_wordings_must_differ_in_more_than_an_ending(one, other, expected):
    assert differ(one, other) == differ(other, one) == expected


def test_only_what_the_gate_allows_is_counted(forum):
    forum.add_posts([post("dm", "m0", 9, recipient="m1", text="pins and needles")])
    assert rows(forum)[0][1] == 4
    forum.add_posts([post("sad", "m9", 9, text="Pins and needles. I want to kill myself.")])
    assert rows(forum)[0][1] == 4


def test_erasure_reaches_the_cache(forum):
    forum.add_posts([post("rare", "leaver", 9, text="Pins and needles, and Glucophage")])
    assert rows(forum)[0][1] == 5
    assert b"glucophage" in (forum.folder / "models/glossary.npz").read_bytes()
    forum.erase("leaver")
    assert not workspace_holds(forum, "glucophage")
    assert rows(forum)[0][1] == 4


def test_reading_goes_on_where_it_stopped_and_mends_damage(forum, monkeypatch):
    monkeypatch.setattr(uses, "_BATCH", 3)
    assert [forum.words.glossary(0)[1] for _ in range(3)] == [5, 2, 0]
    whole = rows(forum)
    (forum.folder / "models/glossary.npz").write_bytes(b"junk")
    assert rows(forum) == whole != []


def test_search_finds_the_other_wording_and_shows_it(forum):
    hits = {hit.id: hit for hit in forum.search("pins and needles", collection="library")}
    assert marked(hits["nerves"]) == ["paraesthesia"]
    assert marked(forum.search("paraesthesia", collection="forum")[0]) == ["pins", "needles"]
    assert ids(forum.search("paraesthesia", collection="library")) == ["nerves"]
    assert forum.search("paraesthesia", collection="forum", as_typed=True) == []


def test_a_brand_finds_its_generic_and_no_other_drug(forum):
    assert ids(forum.search("Ozempic")) == ["semaglutide"]
    assert forum.search("hydroxyzine") == forum.search("liraglutide") == []


def test_own_words_count_until_they_are_removed(forum):
    forum.add_posts(post(f"s{n}", f"m{n}", 9, text="My Sunday jab is due") for n in range(3))
    before = rows(forum)
    forum.words.add("Sunday jab", "Ozempic")
    assert ("sunday jab", 3, "semaglutide", 1) in rows(forum)
    assert ids(forum.search("sunday jab", collection="library")) == ["semaglutide"]
    assert len(forum.search("semaglutide", collection="forum")) == 3
    forum.words.remove("Sunday jab")
    assert rows(forum) == before
    assert forum.search("sunday jab", collection="library") == []


def test_a_new_condition_is_searched_and_counted(forum):
    texts = ["I was diagnosed with wibbles", "My mum has wibbles", "New wibbles study published"]
    forum.add_posts(post(f"w{n}", f"w{n}", 9, text=texts[n % 3]) for n in range(60))
    forum.words.add("wibbles", "Quorn syndrome", "condition")
    assert forum.search("Quorn syndrome")
    forum.count_mentions()
    assert "quorn syndrome" in repr(forum.mention_rates().report)


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        (("warfarin", "metformin"), "already means"),
        (("SUNDAY-jab", "insomnia"), "already means"),
        (("the", "insomnia"), "more telling"),
        (("x" * 101, "insomnia"), "100 characters"),
        (("wibbles", "Quorn syndrome"), "does not know"),
        (("wibbles", "Quorn syndrome", "colour"), "kind must be"),
        (("<b>wibbles", "insomnia"), "must start with"),
    ],
)
def test_a_bad_wording_is_refused(community, given, problem):
    community.words.add("Sunday jab", "Ozempic")
    with pytest.raises(InputError, match=problem):
        community.words.add(*given)
    assert len(community.words.own()) == 1


def test_own_words_are_limited(community, monkeypatch):
    monkeypatch.setattr(facade, "MOST_OWN_WORDS", 0)
    with pytest.raises(InputError, match="Remove one"):
        community.words.add("Sunday jab", "Ozempic")


def test_a_wording_that_holds_one_drug_cannot_mean_another(community):
    with pytest.raises(InputError, match="names Metformin"):
        community.words.add("metformin XR", "insulin")
    community.words.add("night insulin", "Lantus")
    assert [word.name for word in community.words.own()] == ["Insulin glargine"]
