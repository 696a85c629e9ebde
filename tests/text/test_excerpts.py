import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peerwell.text.excerpts import around, excerpt, headline, opening

FILLER = "The clinic is open on weekdays and the nurses are glad to hear from you. " * 8
ITEMS = [f"leave your meter number {number} in a hot car all day" for number in range(12)]


def shown_for(text, word):
    text = f"{FILLER}\n{text}\n{FILLER}"
    return excerpt(text, text.index(word))


@pytest.mark.parametrize(
    "sentence",
    [
        "When you are ill never stop taking your tablets, and test for ketones.",
        "Never take over 2.5 mg, e.g. Glimex, unless Dr. Rao has tested for ketones.",
        "Do not take St. John's wort or vit. C (Really. Not any.) while you have ketones.",
        "Do not go over 10 mg. Glimex daily, i.e. No. 3 on the chart, if you have ketones.",
        "You should never... Ever... Skip a dose because of ketones.",
        "Never, " + "whatever a friend or a website may tell you, " * 15 + "ignore ketones.",
        "Stop for ketones " + "and for the many other things in this list, " * 15 + "only if told.",
    ],
)
def test_a_sentence_is_shown_whole(sentence):
    assert shown_for(sentence, "ketones").startswith(f"… {sentence}")


def test_a_wrapped_line_ends_no_sentence():
    shown = shown_for("When you are ill you must never\nstop your tablets.\nRing us.", "tablets")
    assert shown.startswith("… When you are ill you must never stop your tablets. Ring us.")


@pytest.mark.parametrize("heading", ["Do not:", "Don’t", "Things to avoid", "You must never:"])
@pytest.mark.parametrize("item", ["{}", "{}.", "- {}", "• {}.", "1. {}", "a) {};"])
@pytest.mark.parametrize("case", [str.lower, str.capitalize])
def test_an_item_keeps_the_heading_of_its_list(heading, item, case):
    lines = [item.format(case(words)) for words in [*ITEMS, "stop your tablets"]]
    shown = shown_for("\n".join([heading, *lines]), "your tablets")
    assert shown.index(heading) < shown.index("your tablets")


def test_a_list_on_one_line_keeps_its_heading():
    listed = " ".join(f"- {item.capitalize()}." for item in ITEMS)
    shown = shown_for(f"Do not: {listed} - Stop your tablets.", "your tablets")
    assert shown.startswith("… Do not: … - Stop your tablets.")


def test_an_item_after_an_inner_list_keeps_the_outer_heading():
    inner = "\n".join(f"  - {item}" for item in ITEMS)
    shown = shown_for(f"Do not:\n- do these:\n{inner}\n- stop your tablets", "your tablets")
    assert shown.startswith("… Do not: - do these:")


@pytest.mark.parametrize("heading", ["Do:", "Do", ""])
def test_an_item_is_never_put_under_the_heading_of_another_list(heading):
    listed = "\n".join(f"- {item}." for item in ITEMS)
    advice = f"{heading}\n- Take your tablets." if heading else "Take your tablets."
    shown = shown_for(f"Do not:\n{listed}\n{advice}", "your tablets")
    assert "Do not" not in shown or " ".join(f"{ITEMS[-1]}. {advice}".split()) in shown


@pytest.mark.parametrize(
    "passage",
    [
        "Myth: Tablets are a habit. You can stop them for ketones.",
        "Can I stop for ketones? " + "The answer that every clinic gives, " * 8 + "is no.",
        "Some stop for ketones, " + "as they read on the web, " * 8 + "at once. That is wrong.",
    ],
)
def test_what_undoes_a_sentence_stays_with_it(passage):
    assert passage in shown_for(passage, "ketones")


def test_text_with_no_stops_is_cut_but_keeps_its_negation():
    text = "so " * 2000 + "never " + "ever " * 100 + "stop your tablets " + "so " * 2000
    shown = excerpt(text, text.index("tablets"))
    assert "never " + "ever " * 100 + "stop your tablets" in shown
    assert len(shown) < 1000


def test_a_long_list_with_no_stops_is_cut_between_items():
    text = "\n".join(item.capitalize() for item in [*ITEMS * 3, "ring the nurse", *ITEMS * 3])
    lines = excerpt(text, text.index("nurse")).strip("… ").split("\n")
    assert set(lines) < set(text.split("\n"))


def test_an_opening_and_a_headline_are_whole_sentences():
    first = "My nurse said that I could stop my tablets for the whole of the summer holiday only if"
    assert headline(f"{first} she agreed. {FILLER}") == f"{first} she agreed. …"
    assert headline(f"Hi. {first} she agreed.") == f"Hi. {first} she agreed."
    assert headline("Sleep\nAny tips?") == "Sleep / Any tips?"
    assert opening(FILLER).endswith("from you. …")
    assert opening("我很累。" * 100).endswith("。 …")


def test_a_run_of_words_is_widened_to_its_sentences():
    text = f"{FILLER}I would never hurt\nmyself. {FILLER}I said so. {FILLER}"
    shown = around(text, f"hurt myself. {FILLER}I said")
    assert shown == f"… I would never hurt myself. {FILLER}I said so. …"
    assert "never hurt myself." in around(text, f"Its title {FILLER}I would never hurt")
    assert around(text, "words of its title") == around(text, "") == opening(text)


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("ab N.:-\n?(", max_size=200), st.integers(0, 199))
def test_an_excerpt_is_only_pieces_of_its_text(text, at):
    for piece in excerpt(text, min(at, max(0, len(text) - 1)), 10).split("…"):
        assert "".join(piece.split()) in "".join(text.split())
