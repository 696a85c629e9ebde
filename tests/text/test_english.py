import wordfreq

from peerwell.text.english import english_words, per_million


def test_each_word_is_as_common_as_wordfreq_says():
    shares = wordfreq.get_frequency_dict("en")
    assert all(per_million(word) == 1e6 * share for word, share in shares.items())
    assert english_words("q") == [word for word in shares if word.startswith("q")]


def test_what_is_not_listed_is_never_used():
    assert [per_million(word) for word in ("", "diabetis", "half\ud800")] == [0, 0, 0]
    assert english_words("\0") == []
