import pytest
from builders import ids, post

from peerwell.records import Correction
from peerwell.store.gate import Gate

LOOK_ALIKES = [
    ("hydroxyzine", "hydralazine"),
    ("hypothyroidism", "hyperthyroidism"),
    ("Celexa", "Celebrex"),
    ("hypomagnesemia", "hypermagnesemia"),
    ("microcytosis", "macrocytosis"),
    ("dysphagia", "dysphasia"),
    ("ileum", "ilium"),
    ("prednisone", "prednisolone"),
    ("clonidine", "clonazepam"),
    ("quinine", "quinidine"),
    ("cycloserine", "cyclosporine"),
    ("vinblastine", "vincristine"),
    ("ureteritis", "urethritis"),
    ("Lyrica", "lyrics"),
    ("Concerta", "concert"),
]


def corrections(community, query, **options):
    hits = community.search(f"{query} question", **options)
    return {item.typed: item.corrected for item in hits[0].corrections}


def write(community, *texts):
    community.add_posts(
        post(str(i), "ann", i, text=f"A question: {t}") for i, t in enumerate(texts)
    )


def test_a_slip_is_corrected_and_reported_unless_refused(community):
    write(community, "living with diabetes", "a cat")
    [hit] = community.search("Diabeets")
    assert (hit.id, hit.corrections) == ("0", (Correction("diabeets", "diabetes"),))
    assert community.search("Diabeets", as_typed=True) == []


def test_corrections_are_whole_words(community):
    write(community, "medication for diarrhea and a seizure")
    assert corrections(community, "medicaton diarhea siezure") == {
        "medicaton": "medication",
        "diarhea": "diarrhea",
        "siezure": "seizure",
    }


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("astma", "asthma"),
        ("migrane", "migraine"),
        ("excercise", "exercise"),
        ("excersize", "exercise"),
        ("chrones", "Crohn's"),
        ("chrons", "Crohn’s"),
        ("chrones", "crohns"),
        ("syatica", "sciatica"),
        ("diarea", "diarrhea"),
    ],
)
def test_a_word_spelt_by_ear_is_found(community, typed, meant):
    write(community, f"my {meant}", "chores and cronies migrate")
    [hit] = community.search(typed)
    assert meant.startswith(hit.snippet[slice(*hit.marks[0])])


@pytest.mark.parametrize("indexed", [0, 1])
def test_one_name_never_becomes_another(community, indexed):
    write(community, *(pair[indexed] for pair in LOOK_ALIKES))
    assert [pair for pair in LOOK_ALIKES if corrections(community, pair[1 - indexed])] == []


@pytest.mark.parametrize("typed", ["hypethyroidism", "hypothyrodism", "hydroxizine", "hydroxyz"])
def test_a_slip_for_a_name_that_is_not_indexed_is_left(community, typed):
    write(community, "hyperthyroidism hydralazine hydroxy")
    assert corrections(community, typed) == {}


def test_a_slip_that_a_member_made_too_finds_both_spellings(community):
    write(community, "my diabeets", *["my diabetes"] * 10)
    assert len(community.search("diabeets", k=20)) == 11


def test_a_hidden_text_gives_no_correction(community, monkeypatch):
    write(community, "sleep", "lamotrigine")
    assert corrections(community, "lamotrigne") == {"lamotrigne": "lamotrigine"}
    posts = Gate.posts
    monkeypatch.setattr(
        Gate, "posts", lambda *args: {k: r for k, r in posts(*args).items() if r["id"] != "1"}
    )
    assert corrections(community, "lamotrigne") == {}
    assert ids(community.search("lamotrigine")) == []
