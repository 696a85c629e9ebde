import numpy as np
from scipy.sparse import csr_array

from peerwell.topics.vocabulary import by_salience, by_turns

# Nine texts of one collection, and one of another. No text has the last word.
COUNTS = csr_array([[9, 5, 3, 0, 0]] * 8 + [[9, 0, 0, 0, 0], [0, 0, 0, 1, 0]])
COLLECTIONS = np.array([0] * 9 + [1])


def test_a_small_collection_gets_its_turn():
    assert by_turns(COUNTS, COLLECTIONS, 2).tolist() == [0, 3]
    assert by_turns(COUNTS, COLLECTIONS, 99).tolist() == [0, 3, 1, 2]


def test_everyday_words_are_not_salient():
    english = np.array([0.1, 0.01, 0.0001, 0.001, 0.001])
    assert by_salience(COUNTS, COLLECTIONS, 99, english).tolist() == [2, 3, 1, 0]
