import pytest

from peerwell.text.words import spellable_words, words


@pytest.mark.parametrize(
    ("text", "found", "spellable"),
    [
        ("I’m tired…😀 Tired!", ["I", "m", "tired", "Tired"], ["tired"]),
        ("some_name covid19 x-rays", ["some", "name", "covid19", "x", "rays"], ["rays"]),
        ("café’s “lattes” 頭痛", ["café", "s", "lattes", "頭", "痛"], ["lattes"]),
        ("cafe\u0301 half\ud83d", ["cafe\u0301", "half"], ["cafe", "half"]),
    ],
)
def test_signs_beyond_ascii_part_words_and_letters_do_not(text, found, spellable):
    assert words(text) == found
    assert spellable_words(text) == spellable
